"""Runs random programs with `arena=global`, and as C under UBSan and ASan.

A program may be refused, with an error that says why. Otherwise it must print what it does under
stock MLIR, and with `arena=global` it must not allocate.
"""

import argparse
import collections
import itertools
import random
import re
import sys
from pathlib import Path

import generator
from graph import Graph, choose_form
from graph_callers import write_main
from running import SCRATCH, Failure, execute, get_library, run, run_stock

BATCH = 20
# For one dynamic extent of a buffer, and for each of two.
BOUNDS = {1: 1 << 14, 2: 512}
# The pipeline of each mode, with its options.
MODES = {
    "global": ("memref", "arena=global result-arguments=true"),
    "c": ("emitc", ""),
    "c-heap": ("emitc", "arena=call"),
}
OPTIONS = ("across-calls=false", "alignment=8", "fit=min", "in-place=false", "reorder=true")
REFUSAL = re.compile(
    r"error: (?:this needs an allocator, which arena=global does without|cannot be written as C"
    r"|.* cannot be passed in by its caller, because):? ([^<\n]*)"
)
# These call a library with descriptors, or start threads or processes.
FOREIGN = frozenset({"async", "borrowed", "externals", "large", "openmp", "stops", "unranked"})
PRINT = Path(__file__).parents[1] / "Conversion/Inputs/print.c"
CLANG = ["clang", "-std=c99", "-pedantic-errors", "-Wall", "-Werror"]
CLANG += ["-Wno-overlength-strings", "-Wno-infinite-recursion"]
SANITIZE = ["-fsanitize=undefined,address", "-fno-sanitize-recover=all"]


def declare_bounds(text, form):
    """Gives each dynamic extent a bound, which the programs keep to but do not state."""
    numbers = itertools.count()

    def rewrite(match):
        names = [(f"%bound{next(numbers)}", extent) for extent in match[2].split(", ")]
        most = BOUNDS.get(len(names), 32)
        bounds = "".join(f"{name} = devmem.bound {extent} max {most}\n" for name, extent in names)
        return f"{bounds}{match[1]}({', '.join(name for name, _ in names)})"

    return (
        text if form == "oracle" else re.sub(r"(%\w+ = memref\.alloc)\((%[^)]+)\)", rewrite, text)
    )


def write_graphs(seeds, form):
    graphs = [Graph(seed) for seed in seeds]
    # C has no stack buffer of a dynamic size.
    main = declare_bounds(write_main(graphs).replace("memref.alloca(%", "memref.alloc(%"), form)
    text = "".join(graph.functions() for graph in graphs) + main
    return choose_form(text, is_oracle=form == "oracle", has_frees=form == "frees")


def write_programs(seeds, form, without):
    text = generator.make_module([generator.generate(s, without=without) for s in seeds], form)
    # Few could have their results passed in.
    text = re.sub(r"func\.func public (@p\d+_.*\) -> )", r"func.func private \1", text)
    return declare_bounds(text, form)


def write_buffers(seeds, form):
    text = write_programs(seeds, form, FOREIGN)
    # The prelude's ops that are not C's.
    text = text.replace(
        "llvm.mlir.global internal @zero(0 : i64) : i64",
        "memref.global @zero : memref<i64> = dense<0>",
    )
    text = text.replace(
        "llvm.mlir.addressof @zero : !llvm.ptr", "memref.get_global @zero : memref<i64>"
    )
    text = text.replace(
        "llvm.load volatile %address : !llvm.ptr -> i64", "memref.load %address[] : memref<i64>"
    )
    return re.sub(
        r"(%\d) = memref.atomic_rmw (addi|assign) (%\w+), %checksum\[\] : .*",
        lambda m: (
            f"{m[1]} = memref.load %checksum[] : memref<i32>\n"
            f"%new = arith.addi {m[3]}, {m[1] if m[2] == 'addi' else '%zero'} : i32\n"
            "memref.store %new, %checksum[] : memref<i32>"
        ),
        text,
    )


def write_with_threads(seeds, form):
    return write_programs(seeds, form, FOREIGN - {"async", "borrowed", "openmp", "unranked"})


def lower(text, mode, options):
    """Gives the output, or None and the reason of the refusal."""
    pipeline, own = MODES[mode]
    command = ["devmem-opt", f"--devmem-{pipeline}-pipeline={own} {' '.join(options)}"]
    status, output, errors = execute(command, text)
    if status == 1 and (refusal := REFUSAL.search(errors)):
        return None, refusal[1]
    if status:
        raise Failure(f"devmem-opt ends with status {status}", errors[:1500])
    if mode == "global" and re.search(r"memref\.(de)?alloc\b", output):
        raise Failure("an allocation is left")
    return output, None


def run_as_c(emitc, flags):
    program = f"{SCRATCH.name}/program"
    source = run(["mlir-translate", "--mlir-to-cpp"], emitc)
    run([*CLANG, *flags, "-xc", "-", str(PRINT), "-lm", "-o", program], source)
    # A buffer that escapes is never freed.
    return run([program], environment={"ASAN_OPTIONS": "detect_leaks=0"})


def check(seeds, mode, write, form, options, flags):
    text = write(seeds, form)
    if mode == "global":
        options = f"--pipeline-options={MODES[mode][1]} {' '.join(options)}"
        command = ["devmem-run", "--target=memref", options, f"--shared-libs={get_library()}"]
        status, output, errors = execute(command, text)
        if status:
            raise Failure(f"devmem-run ends with status {status}", errors[-1500:])
    else:
        emitc, reason = lower(text, mode, options)
        if not emitc:
            raise Failure("programs are refused only together", reason)
        output = run_as_c(emitc, flags)
    if output != run_stock(write(seeds, "oracle")):
        raise Failure("the output differs")


def run_batch(seeds, number, tally):
    choices = random.Random(f"static {number}")
    mode = list(MODES)[number % len(MODES)]
    has_graphs = number // len(MODES) % 2 == 0
    write = (
        write_graphs if has_graphs else write_with_threads if mode == "global" else write_buffers
    )
    options = [option for option in OPTIONS if choices.random() < 0.15]
    setting = (mode, write, choices.choice(["no-frees", "frees"]), options)
    flags = ["-O2"] if choices.random() < 0.2 else SANITIZE

    def passes(step, some):
        try:
            return step(some)
        except Failure as failure:
            if len(some) > 1:
                return [seed for seed in some if passes(step, [seed])]
            print(f"seed {some[0]}, {mode}, {write.__name__}, {setting[2:]}: {failure}", flush=True)
            tally["failed"] += 1
            return []

    def accept(one):
        output, reason = lower(write(one, setting[2]), mode, options)
        tally.update([f"refused: {reason}"] if reason else [])
        return output

    accepted = [seed for seed in seeds if passes(accept, [seed])]
    if accepted:
        ran = passes(lambda some: check(some, *setting, flags) or some, accepted)
        tally[f"ran in mode {mode}"] += len(ran)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=6 * BATCH)
    parser.add_argument("--batch", type=int, default=BATCH, help="how many share a setting")
    arguments = parser.parse_args()
    tally, end = collections.Counter(), arguments.first + arguments.count
    for start in range(arguments.first, end, arguments.batch):
        run_batch(range(start, min(end, start + arguments.batch)), start // arguments.batch, tally)
    print(f"{arguments.count} programs, {tally['failed']} failed")
    for what, count in sorted(tally.items()):
        print(count, what)
    return bool(tally["failed"])


if __name__ == "__main__":
    sys.exit(main())
