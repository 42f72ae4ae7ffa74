"""Shows that the comparison notices a wrong plan: it halves the offsets of a right one."""

import re

from differential import BATCH
from generator import FEATURES, generate, make_module
from running import run, run_oracle

ALIGNMENT = 64


def halve_offsets(function):
    """Halves the constant offset of each view, which makes neighbouring slots overlap."""
    constants = dict(re.findall(r"(%\w+) = arith.constant (\d+) : index", function))

    def halve(view):
        indent, name, arena, offset = view.groups()
        if offset not in constants or int(constants[offset]) % ALIGNMENT:
            return view.group()
        wrong = int(constants[offset]) // ALIGNMENT // 2 * ALIGNMENT
        return (
            f"{indent}{name}_at = arith.constant {wrong} : index\n"
            f"{indent}{name} = memref.view {arena}[{name}_at]"
        )

    return re.sub(r"( +)(%\w+) = memref.view (%\w+)\[(%\w+)\]", halve, function)


def main():
    # Without shifted views of its own, a program has no offsets but the planner's.
    programs = [generate(seed, without=FEATURES) for seed in range(BATCH)]
    programs = [program for program in programs if not program.shifts]
    expected = run_oracle(programs).splitlines()
    planned = run(
        ["devmem-opt", "--devmem-import", "--devmem-plan"], make_module(programs, "no-frees")
    )
    broken = "func.func".join(map(halve_offsets, planned.split("func.func")))
    for name, text in (("right", planned), ("broken", broken)):
        lowered = run(["devmem-opt", "--devmem-place", "--convert-devmem-to-memref"], text)
        output = run(["devmem-run", "--target=stock"], lowered).splitlines()
        wrong = sum(a != b for a, b in zip(output, expected, strict=True))
        print(f"{name} plan: {wrong} of {len(programs)} programs differ")


if __name__ == "__main__":
    main()
