"""Prints seeded random programs that use buffers in every way that we know of.

Each program prints its seed and a checksum of all that it read. It reads only what it wrote.
Besides the basic statements, it has those of a few FEATURES, so that each meets each other one.
"""

import argparse
import random
import re
from collections import Counter

import calls
import carving
import concurrency
import control
import copies
import externals
import first_writes
import nests
import pressure
import reshapes
import statements
from scope import ELEMENT_BYTES, MAX_EXTENT, OPTIONAL, Program, Signature, Type
from statements import from_i32, to_i32

NESTING = control.WEIGHTS | {
    concurrency.parallel: 2,
    concurrency.asynchronous: 1,
    calls.call: 10,
    calls.recurse: 4,
}
# The weights that each adds: of plain statements, and of those that have others inside them.
# Basic statements also ask for features, with `Scope.wants`.
FEATURES = {
    "affine": ({}, {control.for_loop: 6, concurrency.affine_parallel: 3, concurrency.generic: 3}),
    "alignments": ({statements.assume_alignment: 3}, {calls.call: 6}),
    "async": ({}, {concurrency.asynchronous: 5, concurrency.call_coroutine: 5}),
    "blocks": ({control.next_block: 12}, {control.branch_of_blocks: 4, control.return_early: 4}),
    "borrowed": ({externals.borrow: 8}, {}),
    "bytes": (
        {carving.carve: 4, carving.create_bytes: 6, carving.view_some_bytes: 4},
        {calls.call: 8},
    ),
    "distinct": ({statements.claim_distinct: 8}, {}),
    "empties": ({}, {}),
    "externals": (
        {
            externals.lend_argument: 4,
            externals.get_argument_back: 4,
            externals.get_fresh: 3,
            externals.get_fresh_or_argument: 3,
        },
        {},
    ),
    "guards": ({}, {control.branch: 3, control.for_loop: 3, control.return_early: 4}),
    "large": (
        {},
        {
            pressure.temporary: 2,
            pressure.dormant: 5,
            pressure.chain: 5,
            pressure.descend: 5,
            pressure.long_loop: 1,
        },
    ),
    "layouts": (
        {statements.create_with_surroundings: 14, statements.look_around: 5},
        {calls.call: 6},
    ),
    "openmp": (
        {},
        {
            concurrency.task_of_each_thread: 6,
            concurrency.task_of_one_thread: 3,
            concurrency.reduction: 1,
        },
    ),
    "sizes": ({statements.create_computed: 25}, {}),
    "stops": ({control.stop: 10}, {}),
    "unranked": ({}, {calls.stack_scope: 8, calls.call: 6}),
    # A seed draws its features in this order, so a new one comes last.
    "first-writes": ({}, {first_writes.loop: 12}),
    "copies": (
        {copies.concatenate: 12, copies.write_back: 10},
        {copies.write_back_in_callee: 6},
    ),
    "reshapes": (
        {reshapes.rearrange: 12, reshapes.batched_product: 8},
        {reshapes.call_for_results: 8},
    ),
    "nests": (
        {
            nests.between_neighbours: 10,
            nests.through_select: 8,
            nests.within_bytes: 12,
            nests.between_temporaries: 8,
        },
        {calls.call: 4},
    ),
}
FEATURE_SHARE = 0.17

# The checksum is a sum, so that the order in which threads add to it does not matter. Inlined
# helpers would make -O3 several times slower, and the vector dialect every lowering.
PRELUDE = """\
func.func private @exit(i32)
func.func private @printI64(i64)
func.func private @printComma()
func.func private @printNewline()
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
func.func private @choose(%salt: index, %site: index, %limit: index) -> index
    attributes {passthrough = ["noinline"]} {
  %0 = call @seed(%salt, %site) : (index, index) -> i32
  %1 = arith.index_castui %0 : i32 to index
  %2 = arith.remui %1, %limit : index
  return %2 : index
}
func.func private @record(%value: i32) attributes {passthrough = ["noinline"]} {
  %checksum = memref.get_global @checksum : memref<i32>
  %0 = call @mix(%value, %value) : (i32, i32) -> i32
  %1 = memref.atomic_rmw addi %0, %checksum[] : (i32, memref<i32>) -> i32
  return
}
llvm.mlir.global internal @zero(0 : i64) : i64
func.func private @opaque(%value: index) -> index {
  %address = llvm.mlir.addressof @zero : !llvm.ptr
  %0 = llvm.load volatile %address : !llvm.ptr -> i64
  %1 = arith.index_cast %0 : i64 to index
  %2 = arith.addi %value, %1 : index
  return %2 : index
}
func.func private @report(%seed: index) {
  %zero = arith.constant 0 : i32
  %checksum = memref.get_global @checksum : memref<i32>
  %0 = memref.atomic_rmw assign %zero, %checksum[] : (i32, memref<i32>) -> i32
  %1 = arith.index_cast %seed : index to i64
  %2 = arith.extsi %0 : i32 to i64
  call @printI64(%1) : (i64) -> ()
  call @printComma() : () -> ()
  call @printI64(%2) : (i64) -> ()
  call @printNewline() : () -> ()
  return
}
"""

STOPS = """\
func.func private @lib_fork(index) -> i1
func.func private @status() -> i32 {
  %checksum = memref.get_global @checksum : memref<i32>
  %0 = memref.load %checksum[] : memref<i32>
  return %0 : i32
}
func.func private @require(%holds: i1) {
  scf.if %holds { } else {
    %status = func.call @status() : () -> i32
    func.call @exit(%status) : (i32) -> ()
  }
  return
}
"""

HELPER = """\
func.func private @{name}_{type.element}(%m: {type}, %salt: index, %site: index)
    attributes {{passthrough = ["noinline"]}} {{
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


def add_weights(*tables):
    return dict(sum(map(Counter, tables), Counter()))


def generate(seed, omitted=frozenset(), without=frozenset()):
    """`omitted` holds some of the `statements` of the same program, and `without` features."""
    choices = random.Random(f"features {seed}")
    features = [name for name in FEATURES if choices.random() < FEATURE_SHARE]
    features = [name for name in features if name not in without]
    weights = add_weights(statements.WEIGHTS, *(FEATURES[name][0] for name in features))
    choices = random.Random(seed)
    program = Program(
        seed,
        omitted,
        extents=choices.sample([1, 2, 3, 4, 5, 8, 16, MAX_EXTENT], choices.choice([1, 2, 2])),
        elements=choices.choices(list(ELEMENT_BYTES), k=2),
        shifts=choices.random() < 0.35 or "bytes" in features,
        fuel=choices.choice([6, 10, 16]),
        features=frozenset(features),
        weights=weights,
        nesting_weights=add_weights(weights, NESTING, *(FEATURES[name][1] for name in features)),
        fuelled=generate(seed, without=without).fuelled if omitted else set(),
    )
    entry = calls.Function(f"@p{seed}", Signature([]), Signature([]), is_concurrent=False)
    visibility = choices.choice(["public", "private"])
    calls.define(program, (seed,), entry, visibility, lambda s: control.body(s, 3, 7))
    for number, type in enumerate(program.globals):
        value = f"{number + 1}{'.0' if type.element == 'f32' else ''}"
        attribute = f" {{alignment = {type.alignment}}}" if type.alignment > 1 else ""
        program.text.append(
            f'memref.global "private" @p{seed}_global{number} : {type} = dense<{value}>{attribute}'
        )
    return program


def make_caller(name, seed, turns):
    """It is public, so that no buffer moves out of it. LLVM must not know the salt."""
    lines = [f"func.func @{name}{seed}() {{"]
    for turn, (salt, *numbers) in enumerate(turns):
        numbers = {f"%n{turn}_{position}": n for position, n in enumerate(numbers)}
        lines += [
            f"  %n{turn} = arith.constant {salt} : index",
            f"  %salt{turn} = call @opaque(%n{turn}) : (index) -> index",
            "".join(f"  {value} = arith.constant {n} : index" for value, n in numbers.items()),
            f"  call @p{seed}(%salt{turn}, {', '.join(numbers)})"
            f" : ({', '.join(['index'] * len(calls.SCALARS))}) -> ()",
        ]
    return [*lines, "  return", "}"]


def make_main(programs):
    """@measured runs one program. Those that may stop first do so, each in a process of its own.

    No thread has been started by then.
    """
    lines, cases, stops, runs = [], [], [], []
    for program in programs:
        seed, choices, turns = program.seed, random.Random(program.seed), []
        for depth in range(3):
            size, small = choices.choice([0, 1, 3, 7, 16, MAX_EXTENT]), choices.randrange(5)
            turns.append((choices.randrange(1000), size, small, depth, 1 + 7 * depth))
        lines += make_caller("turns", seed, turns)
        cases.append(f"  case {seed} {{ func.call @turns{seed}() : () -> () scf.yield }}")
        stops.append(f"  %seed{seed} = arith.constant {seed} : index")
        if program.may_stop:
            lines += make_caller("last_turn", seed, [(*turns[1][:-1], 0)])
            stops += [
                f"  %child{seed} = call @lib_fork(%seed{seed}) : (index) -> i1",
                f"  scf.if %child{seed} {{ func.call @last_turn{seed}() : () -> ()",
                "    %false = arith.constant false  func.call @require(%false) : (i1) -> () }",
            ]
        if "borrowed" in program.features:
            runs.append("  call @lib_reset() : () -> ()")
        runs.append(f"  call @measured(%seed{seed}) : (index) -> ()")
    return [
        *lines,
        "func.func @measured(%seed: index) {",
        "  scf.index_switch %seed",
        *cases,
        "  default { }",
        "  call @report(%seed) : (index) -> ()",
        "  return",
        "}",
        "func.func @main() {",
        *stops,
        *runs,
        "‹¦  %success = arith.constant 0 : i32  call @exit(%success) : (i32) -> ()›",
        "  return",
        "}",
    ]


FORMS = ("no-frees", "frees", "mixed", "oracle")


def make_module(programs, form):
    """The mixed form lacks some frees. The oracle has none, and nothing of devmem's."""
    lines = [line for program in programs for line in program.text]
    if form == "mixed":
        lines = [line for line in lines if OPTIONAL not in line]
    text = "\n".join(lines + make_main(programs)).replace(OPTIONAL, "") + "\n"
    if form in ("frees", "mixed"):
        text = text.replace("«", "").replace("»", "")
    else:
        text = re.sub("«[^»]*»", "", text)
    text = re.sub("‹([^¦]*)¦([^›]*)›", r"\2" if form == "oracle" else r"\1", text)
    text = re.sub(r"\n *(?=\n)", "", text) + externals.declarations(text) + PRELUDE
    if form == "oracle":
        text = text.replace(" {devmem.borrowed}", "")
    if any(program.may_stop for program in programs):
        text += STOPS
    for name in ("@lib_reset()", "@lib_limit_stack()"):
        text += f"func.func private {name}\n" * (name in text)
    elements = set(re.findall(r"@(?:read|write)_(\w+)", text))
    return text + "".join(map(helpers, sorted(elements)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--form", choices=FORMS, default=FORMS[0])
    parser.add_argument("--without", action="append", default=[], choices=FEATURES)
    arguments = parser.parse_args()
    programs = [generate(seed, without=arguments.without) for seed in arguments.seeds]
    print(make_module(programs, arguments.form), end="")


if __name__ == "__main__":
    main()
