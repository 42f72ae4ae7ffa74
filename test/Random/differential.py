"""Compares random programs under devmem with the same programs under stock MLIR.

In the oracle each allocation is a buffer of its own, and is never freed. Under devmem a program
must compile without a warning, print the same, end in the same way and leak nothing. Its peak must
stay near that of the unplanned program, and a second run of the pipeline must change nothing. Only
the mixed form, which lacks some of its frees, may leak and be warned of that.

A long run can be stopped and taken up again: --log FILE notes each batch that ran clean, and
batches that are noted there are skipped.
"""

import argparse
import functools
import multiprocessing
import random
import re
import shlex
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from externals import UNMARKED
from generator import FEATURES, generate, make_module
from running import Failure, execute, get_library, run_oracle

BATCH = 50
# With the share of batches that get each.
FORMS = {"no-frees": 0.55, "frees": 0.33, "mixed": 0.12}
SWITCHES = dict.fromkeys(
    (
        "across-calls=false",
        "across-iterations=false",
        "copy-results=false",
        "dynamic-shapes=false",
        "elide-copies=false",
        "in-place=false",
        "reuse-results=false",
        "separate-views=false",
        "split-lifetimes=false",
    ),
    0.12,
)
OTHER_OPTIONS = {
    "plan=false": 0.06,
    "alignment=8": 0.3,
    "ownership=infer": 0.15,
    "reorder=true": 0.3,
    "effort=0": 0.15,
    "sanitize=true": 0.05,
}
# What costs more is done in every so many batches.
OPTIMIZED_PERIOD, PEAK_PERIOD, SECOND_RUN_PERIOD, FIT_PERIOD = 16, 10, 25, 7
PROMOTE_PERIOD, SCRATCHPADS = 4, ("256", "2KiB", "16KiB", "4MiB")
# Only the optimizer acts on what `separate-views` claims, and these leave it nothing to claim.
CLAIMS_PERIOD, WITHOUT_CLAIMS = 8, ("separate-views=false", "plan=false", "sanitize=true")
# glibc overwrites what is freed, so that a use after a free changes the checksum.
SCRIBBLING = {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
# What may be allocated where the program would have avoided it.
SPECULATIVE_BYTES = 1 << 20


@dataclass(frozen=True)
class Setting:
    form: str
    target: str
    options: tuple
    level: int = 0
    runs_twice: bool = False
    unplanned_form: str | None = None  # What the peak is compared with, if at all.

    def __str__(self):
        return f"form {self.form}: {shlex.join(self.runner())}"

    def runner(self):
        options = f"--pipeline-options={' '.join(self.options)}"
        command = ["devmem-run", f"--target={self.target}", f"-O{self.level}", options]
        command += ["--stats-function=measured"] * bool(self.unplanned_form)
        return command + ["--fail-on-leak"] * (self.form != "mixed")


def choose_setting(batch, arguments):
    choices = random.Random(f"setting {batch}")
    form = choices.choices(list(FORMS), list(FORMS.values()))[0]
    form = arguments.form or (list(FORMS)[batch] if batch < len(FORMS) else form)
    target = choices.choice(["memref", "openmp"])
    options = [
        name for name, share in (SWITCHES | OTHER_OPTIONS).items() if choices.random() < share
    ]
    checks_claims = batch % CLAIMS_PERIOD == 2
    if checks_claims:
        target, options = "openmp", [name for name in options if name not in WITHOUT_CLAIMS]
    if target == "openmp":
        options.append(f"pool={choices.choice(['caching', 'naive', 'none'])}")
        # The memory of OpenMP's host-plugin devices is the host's, so the programs may touch it.
        if choices.random() < 0.2:
            options.append("memref-scope=managed")
    unplanned_form = None
    if form != "mixed" and (arguments.peaks or batch % PEAK_PERIOD == 0):
        # Inference is also held to the program's own frees.
        unplanned_form = choices.choice([form, "frees"])
    if form == "mixed" or unplanned_form:
        options = [option for option in options if option != "sanitize=true"]
    if batch % FIT_PERIOD == 3 and "plan=false" not in options:
        options.append("fit=min")
    # Two memories have a higher peak together than one.
    if batch % PROMOTE_PERIOD == 1 and not unplanned_form and "sanitize=true" not in options:
        options += [f"capacity=1:{choices.choice(SCRATCHPADS)}", "promote=true"]
    level = 3 if arguments.optimize or checks_claims or batch % OPTIMIZED_PERIOD == 1 else 0
    runs_twice = batch % SECOND_RUN_PERIOD == 3
    return Setting(form, target, (*options, *arguments.option), level, runs_twice, unplanned_form)


def is_fair_warning(diagnostic, form):
    if form == "mixed" and re.search("leak|never freed", diagnostic):
        return True
    # A public function cannot return a copy of what has no rank.
    if "cannot be copied" in diagnostic and "memref<*x" in diagnostic:
        return True
    return bool(UNMARKED.search(diagnostic))


def run_devmem(command, text, form):
    """Returns the output and the statistics."""
    status, output, errors = execute(command, text, SCRIBBLING)
    for diagnostic in re.split(r"(?m)^(?=.*(?:warning|error): )", errors):
        head = re.search("(warning|error): .*", diagnostic)
        if head and (head[1] == "error" or not is_fair_warning(diagnostic, form)):
            raise Failure(re.sub(r"0x\w+|\d+", "N", head[0])[:80], diagnostic[:1500])
    if status:
        how = f"dies of signal {-status}" if status < 0 else "fails"
        start = max(errors.find("Assertion `"), 0)
        raise Failure(f"{command[0]} {how}", errors[start : start + 1500])
    return output, errors


def run_programs(programs, setting):
    """Returns their output, and the peak of each if that is measured."""
    command = [*setting.runner(), f"--shared-libs={get_library()}"]
    output, errors = run_devmem(command, make_module(programs, setting.form), setting.form)
    return output, [int(n) for n in re.findall(r"stats measured#.* peak-bytes=(\d+)", errors)]


def check_output(programs, output, expected):
    """`expected` may also have the lines of other programs."""
    prefixes = tuple(f"{program.seed}," for program in programs)
    expected = [line for line in expected.splitlines() if line.startswith(prefixes)]
    if output.splitlines() != expected:
        lines = set(output.splitlines())
        wrong, missing = sorted(lines - set(expected)), sorted(set(expected) - lines)
        what = "exit" if re.search("ends|stops", "".join(missing)) else "output"
        seeds = [int(line.partition(",")[0]) for line in missing]
        raise Failure(f"the {what} differs", f"got {wrong}, and not {missing}", seeds)


def check_peaks(programs, setting, peaks):
    options = (*(o for o in setting.options if not o.startswith(("plan=", "fit="))), "plan=false")
    unplanned = replace(setting, form=setting.unplanned_form, options=options, level=0)
    references = run_programs(programs, unplanned)[1]
    excesses = {
        program.seed: f"{peak} bytes, and unplanned in form {unplanned.form} {reference}"
        for program, peak, reference in zip(programs, peaks, references, strict=True)
        if peak > reference * (1 + program.has_large_extents) + SPECULATIVE_BYTES
        and not program.has_large_threads
        and not (program.passes_large_buffers and unplanned.form != setting.form)
    }
    if excesses:
        raise Failure("the peak is too high", "\n".join(excesses.values()), list(excesses))


def check(programs, setting, expected):
    if setting.runs_twice:
        pipeline = ["devmem-opt", f"--devmem-{setting.target}-pipeline={' '.join(setting.options)}"]
        once = run_devmem(pipeline, make_module(programs, setting.form), setting.form)[0]
        if run_devmem(pipeline, once, setting.form)[0] != once:
            raise Failure("a second run of the pipeline changes the program")
    output, peaks = run_programs(programs, setting)
    if expected is not None:
        check_output(programs, output, expected)
    if setting.unplanned_form:
        check_peaks(programs, setting, peaks)


def find_failure(programs, setting, expected):
    try:
        check(programs, setting, expected)
    except Failure as failure:
        return failure
    return None


def isolate(programs, setting, expected, failure):
    """Gives the smallest parts of a failing batch that fail, each with its failure."""
    suspects = [[program] for program in programs if program.seed in failure.seeds]
    middle = len(programs) // 2
    found = []
    for part in (suspects or [programs[:middle], programs[middle:]]) if middle else ():
        if part_failure := find_failure(part, setting, expected):
            found += isolate(part, setting, expected, part_failure)
    return found or [(programs, failure)]


def reduce(program, setting, failure, without):
    """Leaves out statements for as long as the program fails in the same way."""
    tried = set()
    while untried := [path for path in program.statements if path not in tried]:
        path = min(untried, key=len)
        tried.add(path)
        smaller = generate(program.seed, program.omitted | {path}, without)
        expected = run_oracle([smaller]) if failure.kind.endswith("differs") else None
        found = find_failure([smaller], setting, expected)
        if found and found.kind == failure.kind:
            program, failure = smaller, found
    return program, failure


def report(programs, setting, failure, arguments):
    if arguments.reduce and len(programs) == 1:
        program, failure = reduce(programs[0], setting, failure, arguments.without)
        comment = re.sub("(?m)^", "// ", f"{setting}\n{failure}")
        path = arguments.reduce / f"{program.seed}-{setting.form}.mlir"
        path.write_text(f"{comment}\n{make_module([program], setting.form)}")
    print(f"seeds {[program.seed for program in programs]}, {setting}: {failure}", flush=True)


def run_batch(arguments, seeds):
    """Returns the seeds, and whether they ran clean."""
    programs = [generate(seed, without=arguments.without) for seed in seeds]
    try:
        expected = run_oracle(programs, arguments.cache)
    except Failure as failure:
        print(f"seeds {seeds[0]} to {seeds[-1]}, in the oracle: {failure}", flush=True)
        return seeds, False
    if arguments.only_oracle:
        return seeds, True
    setting = choose_setting(seeds[0] // BATCH, arguments)
    failure = find_failure(programs, setting, expected)
    for part, part_failure in isolate(programs, setting, expected, failure) if failure else ():
        report(part, setting, part_failure, arguments)
    return seeds, not failure


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=BATCH)
    parser.add_argument("--jobs", type=int, default=1, help="how many batches run at once")
    parser.add_argument("--option", action="append", default=[], help="for every pipeline")
    parser.add_argument("--form", choices=FORMS, help="for every batch")
    parser.add_argument("--optimize", action="store_true", help="run every batch at -O3")
    parser.add_argument("--peaks", action="store_true", help="compare peaks in every batch")
    parser.add_argument("--without", action="append", default=[], choices=FEATURES)
    parser.add_argument("--reduce", type=Path, help="a folder for small forms of what fails")
    parser.add_argument("--cache", type=Path, help="a folder for the oracle's output")
    parser.add_argument("--only-oracle", action="store_true", help="only fill the cache")
    parser.add_argument("--log", type=Path, help="a file of the seeds that have run clean")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    for folder in filter(None, (arguments.reduce, arguments.cache)):
        folder.mkdir(parents=True, exist_ok=True)
    done = arguments.log.read_text().split() if arguments.log and arguments.log.exists() else []
    first, end, failures = arguments.first, arguments.first + arguments.count, 0
    # A seed keeps its options, however the seeds are divided among runs.
    starts = range(first - first % BATCH, end, BATCH)
    batches = [range(max(first, start), min(end, start + BATCH)) for start in starts]
    batches = [seeds for seeds in batches if seeds and f"{seeds[0]}-{seeds[-1]}" not in done]
    get_library()
    with multiprocessing.get_context("fork").Pool(arguments.jobs) as pool:
        for seeds, is_clean in pool.imap_unordered(
            functools.partial(run_batch, arguments), batches
        ):
            failures += not is_clean
            if is_clean and arguments.log and not arguments.only_oracle:
                with arguments.log.open("a") as log:
                    print(f"{seeds[0]}-{seeds[-1]}", file=log)
    print(f"{arguments.count} programs, {failures} failing batches")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
