"""Prints seeded random programs that use buffers in every way that we know of.

Each program prints its seed and a checksum of all that it read. It reads only what it wrote.
"""

import argparse
import random
import re

from control import Function, define
from scope import ELEMENT_BYTES, Program, Signature, Type
from statements import from_i32, to_i32

# The checksum is a sum, so that the order in which threads add to it does not matter.
PRELUDE = """\
memref.global "private" @checksum : memref<i32> = dense<0>
func.func private @mix(%a: i32, %b: i32) -> i32 {
  %odd = arith.constant 73244475 : i32
  %half = arith.constant 15 : i32
  %0 = arith.addi %a, %b : i32
  %1 = arith.muli %0, %odd : i32
  %2 = arith.shrui %1, %half : i32
  %3 = arith.xori %1, %2 : i32
  %4 = arith.muli %3, %odd : i32
  return %4 : i32
}
func.func private @seed(%salt: index, %site: index) -> i32 {
  %0 = arith.index_cast %salt : index to i32
  %1 = arith.index_cast %site : index to i32
  %2 = call @mix(%0, %0) : (i32, i32) -> i32
  %3 = call @mix(%1, %2) : (i32, i32) -> i32
  return %3 : i32
}
func.func private @choose(%salt: index, %site: index, %limit: index) -> index {
  %0 = call @seed(%salt, %site) : (index, index) -> i32
  %1 = arith.index_castui %0 : i32 to index
  %2 = arith.remui %1, %limit : index
  return %2 : index
}
func.func private @record(%value: i32) {
  %checksum = memref.get_global @checksum : memref<i32>
  %0 = call @mix(%value, %value) : (i32, i32) -> i32
  %1 = memref.atomic_rmw addi %0, %checksum[] : (i32, memref<i32>) -> i32
  return
}
func.func private @report(%seed: index) {
  %zero = arith.constant 0 : i32
  %checksum = memref.get_global @checksum : memref<i32>
  %0 = memref.atomic_rmw assign %zero, %checksum[] : (i32, memref<i32>) -> i32
  vector.print %seed : index punctuation <comma>
  vector.print %0 : i32
  return
}
"""

HELPER = """\
func.func private @{name}_{type.element}(%m: {type}, %salt: index, %site: index) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %m, %c0 : {type}
  %columns = memref.dim %m, %c1 : {type}
  %seed = call @seed(%salt, %site) : (index, index) -> i32
  %last = scf.for %i = %c0 to %rows step %c1 iter_args(%outer = %seed) -> i32 {{
    %row = scf.for %j = %c0 to %columns step %c1 iter_args(%state = %outer) -> i32 {{
      {access}
      %next = func.call @mix(%state, %word) : (i32, i32) -> i32
      scf.yield %next : i32
    }}
    scf.yield %row : i32
  }}
  call @record(%last) : (i32) -> ()
  return
}}
"""


def helpers(element):
    type = Type(element, (None, None)).erased()
    read = f"%x = memref.load %m[%i, %j] : {type}  %word = {to_i32('%x', element)}"
    write = (
        f"%x = {from_i32('%state', element)}  memref.store %x, %m[%i, %j] : {type}"
        "  %word = arith.constant 1 : i32"
    )
    return "".join(
        HELPER.format(name=name, type=type, access=access)
        for name, access in (("read", read), ("write", write))
    )


def generate(seed, omitted=frozenset()):
    """`omitted` holds some of the `statements` of the program of the same seed."""
    choices = random.Random(seed)
    program = Program(
        seed,
        omitted,
        extents=choices.sample([1, 2, 3, 4, 5, 8, 16, 24], choices.choice([1, 2, 2])),
        elements=choices.choices(list(ELEMENT_BYTES), k=2),
        shifts=choices.random() < 0.35,
        fuel=choices.choice([6, 10, 16]),
    )
    entry = Function(f"@p{seed}", Signature([]), Signature([]), is_concurrent=False)
    define(program, (seed,), entry, choices.choice(["public", "private"]), 3, 7)
    for number, type in enumerate(program.globals):
        value = f"{number + 1}{'.0' if type.element == 'f32' else ''}"
        program.text.append(
            f'memref.global "private" @p{seed}_global{number} : {type} = dense<{value}>'
        )
    return program


def make_main(programs):
    lines = ["func.func @main() {"]
    lines += [f"  %c{n} = arith.constant {n} : index" for n in range(25)]
    for seed in (program.seed for program in programs):
        lines.append(f"  %seed{seed} = arith.constant {seed} : index")
        choices = random.Random(seed)
        for turn in range(3):
            size, small = choices.choice([0, 1, 3, 7, 16, 24]), choices.randrange(5)
            lines.append(
                f"  %salt{seed}_{turn} = arith.constant {choices.randrange(1000)} : index"
                f"  call @p{seed}(%salt{seed}_{turn}, %c{size}, %c{small}, %c{turn})"
                " : (index, index, index, index) -> ()"
            )
        lines.append(f"  call @report(%seed{seed}) : (index) -> ()")
    return [*lines, "  return", "}"]


FORMS = ("no-frees", "frees", "oracle")


def make_module(programs, form):
    """The oracle has no frees, and none of devmem's ops."""
    lines = [line for program in programs for line in program.text]
    text = "\n".join(lines + make_main(programs)) + "\n"
    text = re.sub("[«»]" if form == "frees" else r"(?m)^ *«[^»]*»\n|«[^»]*»", "", text)
    if form == "oracle":
        text = re.sub(r"devmem\.bound (\S+) max \d+", r"arith.maxui \1, \1 : index", text)
    elements = sorted({element for program in programs for element in program.elements})
    return text + PRELUDE + "".join(map(helpers, elements))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--form", choices=FORMS, default=FORMS[0])
    arguments = parser.parse_args()
    print(make_module([generate(seed) for seed in arguments.seeds], arguments.form), end="")


if __name__ == "__main__":
    main()
