"""Usage: outline.py FUNCTION < MODULE. Puts each linalg op of a function in a target region.

It works on the text that mlir-opt prints, and maps every buffer `tofrom`.
"""

import re
import sys

lines = sys.stdin.read().splitlines()
start = next(
    i for i, line in enumerate(lines) if f"@{sys.argv[1]}(" in line and "func.func" in line
)
end = lines.index("  }", start)
constants = {line.split()[0]: line for line in lines[start:end] if "arith.constant" in line}


def outline(op, number):
    """`op` is the text of one op."""
    buffers = {}
    for names, types in re.findall(r"\b(?:ins|outs)\(([^:]*) : (.*?)\)(?= |$)", op, re.M):
        buffers |= zip(
            names.split(", "), re.findall(r"memref<.*?>(?=, |$)|\w+", types), strict=True
        )
    buffers = {name: kind for name, kind in buffers.items() if kind.startswith("memref")}
    scalars = [line for name, line in constants.items() if re.search(rf"{name}\b", op)]
    body = "\n".join([*scalars, op])
    for name in [*buffers, *constants]:
        body = re.sub(rf"{name}\b", f"%own_{name[1:]}", body)
    for name, kind in buffers.items():
        yield (
            f"%map{number}_{name[1:]} = omp.map.info var_ptr({name} : {kind}, {kind})"
            f" map_clauses(tofrom) capture(ByRef) -> {kind}"
        )
    entries = ", ".join(f"%map{number}_{name[1:]} -> %own_{name[1:]}" for name in buffers)
    yield f"omp.target map_entries({entries} : {', '.join(buffers.values())}) {{"
    yield f"{body}\nomp.terminator\n}}"


attributes = 'omp.is_target_device = false, omp.target_triples = ["x86_64-pc-linux-gnu"]'
print("\n".join(lines[:start]).replace("module {", f"module attributes {{{attributes}}} {{"))
for number, op in enumerate(re.split(r"\n(?=    [^\s}^])", "\n".join(lines[start:end]))):
    print("\n".join(outline(op, number)) if op.startswith("    linalg.") else op)
print("\n".join(lines[end:]))
