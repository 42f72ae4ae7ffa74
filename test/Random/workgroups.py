"""Runs random kernels on the fake CUDA driver, with and without a plan of their workgroup memory.

The results must be the same, and the driver must find no race. Its folder must
be on LD_LIBRARY_PATH. One batch in four is planned with add-barriers.
"""

import argparse
import collections
import json
import sys
from pathlib import Path

from kernel_text import IMAGINED_BARRIER, make_module
from kernels import generate
from running import SCRATCH, Failure, execute, run

BATCH = 25
RUN = ["devmem-run", "--target=cuda", "--pipeline-options=plan-workgroup=false"]


def plan(kernels, options, ignores_barriers):
    """Gives the planned program and its report."""
    path = Path(SCRATCH.name, "report.json")
    command = ["devmem-opt", f"--devmem-plan=report={path} {options}"]
    # What the planner refuses gets no workgroup memory, and so is placed by hand.
    by_hand = set()
    while True:
        module = make_module(kernels, by_hand.__contains__, ignores_barriers)
        status, text, errors = execute(command, module)
        if status:
            raise Failure("planning fails", errors[:1500])
        report = json.loads(path.read_text())
        refused = {b["name"] for b in report["unplanned"] if b["name"].startswith("k")}
        if refused <= by_hand:
            return text.replace(IMAGINED_BARRIER, ""), report
        by_hand |= refused


def check(seeds, ignores_barriers):
    kernels = [generate(seed) for seed in seeds]
    adds_barriers = seeds[0] // BATCH % 4 == 1
    text, report = plan(kernels, f"add-barriers={adds_barriers}", ignores_barriers)
    unplanned = make_module(kernels, lambda _: True)
    try:
        expected = run(RUN, unplanned).splitlines()
    except Failure as failure:
        if "race in shared memory" not in str(failure):
            raise Failure("without a plan, " + str(failure)) from None
        # LLVM may move a load out of its branch, to where it races and is not used.
        if len(seeds) == 1:
            return collections.Counter({"are skipped, since they race without a plan": 1})
        return sum((check([seed], ignores_barriers) for seed in seeds), collections.Counter())
    if len(expected) != len(seeds) or run(RUN, text).splitlines() != expected:
        raise Failure("the results differ")
    tally = collections.Counter()
    for arena in report["arenas"]:
        buffers = arena["buffers"]
        tally["share bytes"] += arena["height"] < sum(buffer["size"] for buffer in buffers)
        tally["are above their lower bound"] += arena["height"] > arena["lowerBound"]
        tally["have a dynamic arena"] += "launch provides" in arena["note"]
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=BATCH)
    parser.add_argument("--batch", type=int, default=BATCH, help="how many share a program")
    parser.add_argument(
        "--ignore-barriers",
        action="store_true",
        help="plan as if the threads ran in step, by showing the planner a barrier everywhere",
    )
    arguments = parser.parse_args()
    tally, failed, end = collections.Counter(), 0, arguments.first + arguments.count
    for start in range(arguments.first, end, arguments.batch):
        seeds = range(start, min(end, start + arguments.batch))
        try:
            tally.update(check(seeds, arguments.ignore_barriers))
        except Failure as failure:
            print(f"seeds {seeds[0]} to {seeds[-1]}: {failure}", flush=True)
            failed += 1
    print(f"{arguments.count} kernels, {failed} batches failed")
    for what, count in sorted(tally.items()):
        print(f"{count} {what}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
