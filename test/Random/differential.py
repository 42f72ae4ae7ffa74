"""Compares random programs under devmem with the same programs under stock MLIR.

In the oracle each allocation is a buffer of its own, and is never freed. Under devmem a program
must compile without a warning, print the same and leak nothing, and a second run of the pipeline
must change nothing. The tools are taken from PATH.

A long run can be stopped and taken up again: --log FILE notes each batch that ran clean, and
batches that are noted there are skipped.
"""

import argparse
import hashlib
import os
import random
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from generator import generate, make_module

BATCH = 50
SWITCHES = (
    "across-calls",
    "across-iterations",
    "copy-results",
    "dynamic-shapes",
    "elide-copies",
    "in-place",
    "reuse-results",
    "separate-views",
    "split-lifetimes",
)
# With the share of batches that get each.
OTHER_OPTIONS = {
    "plan=false": 0.15,
    "alignment=8": 0.3,
    "ownership=infer": 0.15,
    "reorder=true": 0.3,
    "effort=0": 0.15,
    "sanitize=true": 0.1,
}
# Running the pipeline twice more costs half as much as all the rest.
SECOND_RUN_SHARE = 0.2
STOCK_LOWERING = [
    "--convert-linalg-to-loops",
    "--scf-forall-to-for",
    "--async-to-async-runtime",
    "--async-runtime-ref-counting",
    "--convert-async-to-llvm",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-vector-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
    "--emit-bytecode",
    "--verify-each=false",
]
# glibc overwrites what is freed, so that a use after a free changes the checksum.
SCRIBBLING = {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
THREADS = {"OMP_NUM_THREADS": "3", "KMP_BLOCKTIME": "0"}


class Failure(Exception):
    def __init__(self, kind, details=""):
        super().__init__(f"{kind}\n{details}")
        self.kind = kind


def execute(command, text, environment=None):
    """Returns the status, the output and the errors of a tool that reads `text`."""
    try:
        done = subprocess.run(
            [*command, "--mlir-disable-threading"] if command[0] != "mlir-runner" else command,
            input=text.encode("latin-1"),
            capture_output=True,
            timeout=600,
            env=os.environ | THREADS | (environment or {}),
        )
    except subprocess.TimeoutExpired:
        raise Failure(f"{command[0]} does not end") from None
    return done.returncode, done.stdout.decode("latin-1"), done.stderr.decode("latin-1")


def run(command, text, environment=None):
    status, output, errors = execute(command, text, environment)
    if status or errors:
        how = "crashes" if status < 0 else "leaks" if "leaked" in errors else "complains"
        raise Failure(f"{command[0]} {how}", errors[:1500])
    return output


def run_oracle(programs, cache=None):
    text = make_module(programs, "oracle")
    saved = cache and cache / hashlib.sha256(text.encode()).hexdigest()
    if saved and saved.exists():
        return saved.read_text()
    folder = Path(shutil.which("mlir-runner")).resolve().parent.parent / "lib"
    libraries = [f"{folder}/libmlir_{name}.so" for name in ("c_runner_utils", "async_runtime")]
    runner = ["mlir-runner", "-O0", "-entry-point-result=void"]
    lowered = run(["mlir-opt", *STOCK_LOWERING], text)
    output = run([*runner, f"-shared-libs={','.join(libraries)}"], lowered)
    if len(output.splitlines()) != len(programs):
        raise Failure("the oracle skips programs", output)
    if saved:
        saved.write_text(output)
    return output


@dataclass
class Setting:
    form: str
    target: str
    options: str
    runs_twice: bool = False

    def __str__(self):
        return f"form {self.form}, --devmem-{self.target}-pipeline='{self.options}'"

    def runner(self):
        return ["devmem-run", f"--target={self.target}", f"--pipeline-options={self.options}"]


def choose_setting(batch, form, extra_options):
    choices = random.Random(f"{batch} {form}")
    target = choices.choice(["memref", "openmp"])
    options = [f"{switch}=false" for switch in SWITCHES if choices.random() < 0.15]
    if target == "openmp":
        options.append(f"pool={choices.choice(['caching', 'naive', 'none'])}")
        # The memory of OpenMP's host-plugin devices is the host's, so the programs may touch it.
        if choices.random() < 0.2:
            options.append("memref-scope=managed")
    options += [option for option, share in OTHER_OPTIONS.items() if choices.random() < share]
    runs_twice = batch == 0 or choices.random() < SECOND_RUN_SHARE
    return Setting(form, target, " ".join(options + extra_options), runs_twice)


def check(programs, setting, expected):
    text = make_module(programs, setting.form)
    if setting.runs_twice:
        pipeline = ["devmem-opt", f"--devmem-{setting.target}-pipeline={setting.options}"]
        once = run(pipeline, text)
        if run(pipeline, once) != once:
            raise Failure("a second run of the pipeline changes the program")
    if run([*setting.runner(), "--fail-on-leak"], text, SCRIBBLING) != expected:
        raise Failure("the output differs")


def find_failure(programs, setting, cache=None):
    try:
        check(programs, setting, run_oracle(programs, cache))
    except Failure as failure:
        return failure
    return None


def isolate(programs, setting, failure):
    """Halves a failing batch for as long as one half fails."""
    middle = len(programs) // 2
    for half in (programs[:middle], programs[middle:]) if middle else ():
        if found := find_failure(half, setting):
            return isolate(half, setting, found)
    return programs, failure


def reduce(program, setting, failure):
    """Leaves out statements for as long as the program fails in the same way."""
    tried = set()
    while untried := [path for path in program.statements if path not in tried]:
        path = min(untried, key=len)
        tried.add(path)
        smaller = generate(program.seed, program.omitted | {path})
        found = find_failure([smaller], setting)
        if found and found.kind == failure.kind:
            program, failure = smaller, found
    return program, failure


def report(programs, setting, failure, folder):
    programs, failure = isolate(programs, setting, failure)
    if folder and len(programs) == 1:
        program, failure = reduce(programs[0], setting, failure)
        path = folder / f"{program.seed}-{setting.form}.mlir"
        path.write_text(f"// {setting}\n" + make_module([program], setting.form))
    print(f"seeds {[program.seed for program in programs]}, {setting}: {failure}", flush=True)


def run_batch(batch, seeds, arguments):
    """Returns whether both forms of the programs ran clean."""
    programs = [generate(seed) for seed in seeds]
    try:
        expected = run_oracle(programs, arguments.cache)
    except Failure as failure:
        print(f"seeds {seeds[0]} to {seeds[-1]}, in the oracle: {failure}", flush=True)
        return False
    is_clean = True
    for form in ("no-frees", "frees"):
        setting = choose_setting(batch, form, arguments.option)
        try:
            check(programs, setting, expected)
        except Failure as failure:
            is_clean = False
            report(programs, setting, failure, arguments.reduce)
    return is_clean


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=BATCH)
    parser.add_argument("--option", action="append", default=[], help="for every pipeline")
    parser.add_argument("--reduce", type=Path, help="a folder for small forms of what fails")
    parser.add_argument("--cache", type=Path, help="a folder for the oracle's output")
    parser.add_argument("--log", type=Path, help="a file of the seeds that have run clean")
    arguments = parser.parse_args()
    for folder in filter(None, (arguments.reduce, arguments.cache)):
        folder.mkdir(parents=True, exist_ok=True)
    done = arguments.log.read_text().split() if arguments.log and arguments.log.exists() else []
    first, end, failures = arguments.first, arguments.first + arguments.count, 0
    # A seed keeps its options, however the seeds are divided among runs.
    for batch in range(first // BATCH, (end - 1) // BATCH + 1):
        seeds = range(max(first, batch * BATCH), min(end, (batch + 1) * BATCH))
        name = f"{seeds[0]}-{seeds[-1]}"
        if name in done:
            continue
        if not run_batch(batch, seeds, arguments):
            failures += 1
        elif arguments.log:
            with arguments.log.open("a") as log:
                print(name, file=log)
    print(f"{arguments.count} programs, {failures} failing batches")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
