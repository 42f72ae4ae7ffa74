"""Usage: many.py faults|paths

Prints 60 possible faults and then a certain one, or a function with too many paths.
"""

import sys

T = "memref<f32>"


def free_if(flag, buffer):
    return f"scf.if {flag} {{ memref.dealloc {buffer} : {T} }}"


def faults():
    for i in range(61):
        yield f"func.func @f{i}(%a: {T}, %c: i1) {{ %true = arith.constant true"
        yield free_if("%c" if i < 60 else "%true", "%a")
        yield f"memref.dealloc %a : {T} return }}"


def paths():
    """Whether the end is reached depends on pairs of flags that are far apart in the order."""
    flags = [f"%{side}{i}" for side in "ab" for i in range(40)]
    yield f"func.func @f({', '.join(f'{flag}: i1' for flag in flags)}) {{"
    yield from (f"scf.if {flag} {{}}" for flag in flags)
    for i in range(40):
        yield f"%both{i} = arith.andi %a{i}, %b{i} : i1"
        yield f"cf.cond_br %both{i}, ^exit, ^next{i} ^next{i}:"
    yield "return ^exit: return }"


print(*globals()[sys.argv[1]](), sep="\n")
