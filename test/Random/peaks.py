"""Holds the planner's bounds on peaks, by which `fit` judges, to the allocators' own counts."""

import argparse
import re
import sys
from dataclasses import replace

from differential import BATCH, choose_setting, run_devmem, run_programs
from generator import generate, make_module

# Upstream's lowerings allocate for coroutines and for unranked results, but those are no buffers.
NOT_BUFFERS = re.compile(r"async\.|-> .*memref<\*")
PEAK = re.compile(r"bytes = (\d+) : i64, largest.*?padding = (\d+) : i64(, unbounded)?")


def find_bounds(programs, setting):
    """The bound of each program, or None where the planner says that there is none."""
    text = make_module(programs, setting.form)
    text = re.sub(r"(func\.func .*@turns\d+\(\))", r"\1 attributes {devmem.peaks}", text)
    output = run_devmem([*setting.runner(), "--emit=pipeline"], text, setting.form)[0]
    for program in programs:
        peaks = PEAK.findall(re.search(rf"func\.func .*@turns{program.seed}\(.*", output)[0])
        is_bounded = not any(unbounded for *_, unbounded in peaks)
        yield sum(int(size) + int(padding) for size, padding, _ in peaks) if is_bounded else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=BATCH)
    arguments = parser.parse_args()
    defaults = argparse.Namespace(form=None, peaks=True, optimize=False, option=[])
    bounded = exceeded = 0
    for first in range(arguments.first, arguments.first + arguments.count, BATCH):
        programs = [generate(seed) for seed in range(first, first + BATCH)]
        programs = [p for p in programs if not any(map(NOT_BUFFERS.search, p.text))]
        setting = choose_setting(first // BATCH, defaults)
        # The mixed form leaks on some paths, and fit would take the marks for its own.
        form = setting.form.replace("mixed", "frees")
        options = tuple(o for o in setting.options if not o.startswith(("fit=", "sanitize=")))
        setting = replace(setting, form=form, options=options, level=0, unplanned_form=form)
        bounds, peaks = find_bounds(programs, setting), run_programs(programs, setting)[1]
        for program, bound, peak in zip(programs, bounds, peaks, strict=True):
            bounded += bound is not None
            if bound is not None and peak > bound:
                exceeded += 1
                print(f"seed {program.seed}, {setting}: {peak} bytes, above the bound of {bound}")
    print(f"{bounded} programs have a bound, and {exceeded} exceed it")
    return exceeded > 0


if __name__ == "__main__":
    sys.exit(main())
