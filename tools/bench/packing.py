"""Measures devmem-plan, at its default settings, beside MiniMalloc and omnimalloc.

Every contender runs as a whole process, and a time is its user and system CPU time. This
script checks every plan and computes the lower bounds itself.
"""

import argparse
import bisect
import csv
import heapq
import importlib.util
import os
import random
import re
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from common import print_table

Row = tuple[int, int, int]  # lower, upper, size
CAPACITY = 1 << 20
TABLES = ["fit", "minimise", "models", "tilings", "scale"]

# The arguments are the input, the output, and "greedy" or the seconds to search. It gets six
# threads even on fewer cores: only then does it aim at the lower bound too, and does far better.
OMNIMALLOC = """
import sys
from omnimalloc import allocators
from omnimalloc.io import load_allocation, save_allocation
if sys.argv[3] == "greedy":
    allocator = allocators.GreedyBySizeAllocator()
else:
    allocator = allocators.SupermallocAllocator(timeout=float(sys.argv[3]), num_threads=6)
save_allocation(allocator.allocate(load_allocation(sys.argv[1]).allocations), sys.argv[2])
"""

# Its search has no capacity: it stops at the lower bound, or after a number of nodes. Where
# the capacity is above the bound, this doubles that number until a plan fits.
OMNIMALLOC_FIT = """
import sys
from omnimalloc._cpp import Partition, try_solve_many
from omnimalloc.allocators.supermalloc import DEFAULT_HEURISTICS
from omnimalloc.io import load_allocation, save_allocation
base = Partition.from_allocations(load_allocation(sys.argv[1]).allocations)
above = int(sys.argv[3]) + 1
orders = [base.reorder("".join(keys)).with_bound(above) for keys in DEFAULT_HEURISTICS]
for nodes in [None] if base.lower_bound + 1 == above else [1024 << i for i in range(30)]:
    if solution := try_solve_many(orders, above, nodes, *[True] * 5, None, len(orders)):
        save_allocation(solution.allocations, sys.argv[2])
        break
"""


def read_columns(path: Path, *names: str) -> Iterator[tuple[int, ...]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = filter(None, csv.reader(file))
        header = next(rows)
        positions = [header.index(name) for name in names]
        yield from (tuple(int(row[i]) for i in positions) for row in rows)


def check_plan(problem: Path, plan: Path) -> tuple[int, int, int]:
    """Gives the number of buffers, the lower bound and the height."""
    rows = sorted(read_columns(plan, "lower", "upper", "size", "offset"))
    if [row[:3] for row in rows] != sorted(read_columns(problem, "lower", "upper", "size")):
        raise ValueError("its buffers are not the problem's")
    ends: list[tuple[int, int, int]] = []
    taken: list[tuple[int, int]] = []
    live = bound = 0
    for lower, upper, size, offset in rows:
        if lower == upper or not size:
            continue
        while ends and ends[0][0] <= lower:
            _, low, high = heapq.heappop(ends)
            del taken[bisect.bisect_left(taken, (low, high))]
            live -= high - low
        top = offset + size
        i = bisect.bisect_left(taken, (top, 0))
        if offset < (taken[i - 1][1] if i else 0):
            raise ValueError(f"the bytes at offset {offset} are not free at time {lower}")
        taken.insert(i, (offset, top))
        heapq.heappush(ends, (upper, offset, top))
        live += size
        bound = max(bound, live)
    return len(rows), bound, max(size + offset for _, _, size, offset in rows)


@dataclass
class Run:
    seconds: float
    mebibytes: float
    log: str
    # All are 0 if there is no plan.
    count: int = 0
    bound: int = 0
    height: int = 0

    def describe_excess(self) -> str:
        if not self.height:
            return "no plan"
        percent = 100 * (self.height / self.bound - 1)
        return "0" if not percent else "< 0.01%" if percent < 0.01 else f"{percent:.2f}%"

    def __str__(self) -> str:
        return f"{self.describe_excess()} in {self.seconds:.3f} s"


class Bench:
    def __init__(self, options: argparse.Namespace, scratch: Path, checker: Executor) -> None:
        self.options = options
        self.scratch = scratch
        self.checker = checker
        self.output = scratch / "plan.csv"

    def run(self, problem: Path, command: Sequence[str | Path], cpu_seconds: int) -> Run:
        """A limit on CPU time, unlike a timeout, is as fair on a busy machine."""
        self.output.unlink(missing_ok=True)
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            assert process.stderr
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
            log = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
        cost = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
        if os.waitstatus_to_exitcode(status) == -signal.SIGKILL:
            return Run(*cost, log)
        if status or not self.output.exists():
            sys.exit(f"{command[0]} failed on {problem}:\n{log}")
        try:
            return Run(*cost, log, *self.checker.submit(check_plan, problem, self.output).result())
        except ValueError as error:
            sys.exit(f"{command[0]} made a wrong plan for {problem}: {error}")

    def devmem(self, problem: Path, *flags: str) -> Run:
        tool = self.options.build / "bin" / "devmem-plan"
        return self.run(problem, [tool, problem, "-o", self.output, *flags], 300)

    def omnimalloc(self, problem: Path, script: str, argument: str, seconds: int) -> Run | None:
        if not self.options.omnimalloc:
            return None
        command = [self.options.omnimalloc, "-c", script, problem, self.output, argument]
        return self.run(problem, command, seconds)

    def describe_greedy(self, problem: Path) -> str:
        run = self.omnimalloc(problem, OMNIMALLOC, "greedy", 20)
        return run.describe_excess() if run else "skipped"

    def fit_with_peers(self, problem: Path, seconds: int) -> tuple[Run | None, Run | None]:
        tool = self.options.minimalloc
        flags = [f"--input={problem}", f"--output={self.output}", f"--capacity={CAPACITY}"]
        return (
            self.run(problem, [tool, *flags], seconds) if tool else None,
            self.omnimalloc(problem, OMNIMALLOC_FIT, str(CAPACITY), seconds),
        )

    def write(self, rows: Iterable[Row]) -> Path:
        path = self.scratch / "problem.csv"
        with path.open("w") as file:
            file.write("id,lower,upper,size\n")
            file.writelines(f"{i},{a},{b},{size}\n" for i, (a, b, size) in enumerate(rows))
        return path


def describe_fits(runs: Sequence[Run | None]) -> str:
    done = [run for run in runs if run]
    fitted = sum(0 < run.height <= CAPACITY for run in done)
    seconds = sum(run.seconds for run in done)
    return f"{fitted} of {len(done)} in {seconds:.3g} s" if done else "skipped"


def fit_hard(bench: Bench, problems: list[Path]) -> None:
    def describe_ratio(runs: Sequence[Run | None]) -> str:
        ratio = sum(run.seconds for run in runs if run) / sum(run.seconds for run in ours)
        return f"{ratio:,.0f}x" if ratio else ""

    ours = [bench.devmem(problem, f"--capacity={CAPACITY}") for problem in problems]
    peers = zip(*(bench.fit_with_peers(problem, 60) for problem in problems), strict=True)
    contenders = zip(["devmem", "MiniMalloc", "omnimalloc"], [ours, *peers], strict=True)
    print_table(
        ["Hard instances", f"Fitted in {CAPACITY:,} bytes", "Time, relative"],
        ([name, describe_fits(runs), describe_ratio(runs)] for name, runs in contenders),
    )
    search = sum(float(re.findall(r"took (\S+) ms", run.log)[0]) for run in ours)
    print(f"By its own clock, devmem-plan searches for {search:.0f} ms in all.\n")


def minimise(bench: Bench, title: str, problems: list[Path]) -> None:
    def measure(problem: Path) -> list[object]:
        ours = bench.devmem(problem)
        return [
            problem.stem.removesuffix(f".{CAPACITY}"),
            f"{ours.count:,}",
            ours,
            bench.devmem(problem, "--effort=6") if ours.height != ours.bound else "",
            bench.omnimalloc(problem, OMNIMALLOC, str(bench.options.timeout), 20) or "skipped",
            bench.describe_greedy(problem),
        ]

    header = ["Buffers", "devmem", "With `--effort=6`", "omnimalloc", "Greedy by size"]
    print_table([f"{title}, above the bound", *header], map(measure, problems))


def make_tiling(rng: random.Random, count: int, pinwheels: float) -> list[Row]:
    """Cuts a square of side 1,024 at random; that share of the cuts make five pieces."""
    tiles = [(0, 1024, 0, 1024)]
    while len(tiles) < count:
        (i,) = rng.choices(range(len(tiles)), [(b - a) * (d - c) for a, b, c, d in tiles])
        a, b, c, d = tiles[i]
        if min(b - a, d - c) > 2 and len(tiles) + 4 <= count and rng.random() < pinwheels:
            x, y = sorted(rng.sample(range(a + 1, b), 2))
            u, v = sorted(rng.sample(range(c + 1, d), 2))
            tiles[i : i + 1] = (a, y, c, u), (y, b, c, v), (x, b, v, d), (a, x, u, d), (x, y, u, v)
        elif b - a > 1 and rng.random() < 0.5:
            x = rng.randrange(a + 1, b)
            tiles[i : i + 1] = (a, x, c, d), (x, b, c, d)
        elif d - c > 1:
            u = rng.randrange(c + 1, d)
            tiles[i : i + 1] = (a, b, c, u), (a, b, u, d)
    rng.shuffle(tiles)
    return [(a, b, (d - c) * CAPACITY // 1024) for a, b, c, d in tiles]


def fill_tilings(bench: Bench, rng: random.Random) -> None:
    def measure(count: int) -> list[object]:
        ours, peers = [], []
        for i in range(60):
            problem = bench.write(make_tiling(rng, count, [0, 0.2, 1][i % 3]))
            ours.append(bench.devmem(problem))
            if i < 3:
                peers.append(bench.fit_with_peers(problem, 2))
        return [count, *map(describe_fits, [ours, *zip(*peers, strict=True)])]

    header = ["Tilings filled, by pieces", "devmem", "MiniMalloc, 2 s each", "omnimalloc, 2 s each"]
    print_table(header, map(measure, [100, 200, 400]))


def scale(bench: Bench, rng: random.Random) -> None:
    def measure() -> Iterator[list[str]]:
        before = 0.0
        for count in [10**4, 10**5, 10**6]:
            runs, greedy = [], []
            for _ in range(3):
                problem = bench.write(
                    (i, i + 1 + int(2 ** rng.uniform(0, 11)), int(64 * 2 ** rng.uniform(2, 16)))
                    for i in range(count)
                )
                runs.append(bench.devmem(problem))
                greedy += [bench.describe_greedy(problem)] if count == 10**4 else []
            slowest = max(run.seconds for run in runs)
            yield [
                f"{count:,}",
                ", ".join(run.describe_excess() for run in runs),
                f"{slowest:.2f} s" + (f" ({slowest / before:.1f}x)" if before else ""),
                f"{max(run.mebibytes for run in runs):.0f} MiB",
                ", ".join(greedy),
            ]
            before = slowest

    header = [
        "Random buffers",
        "Above the bound, 3 problems",
        "Slowest",
        "Memory",
        "Greedy by size",
    ]
    print_table(header, measure())


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--hard", type=Path, help="MiniMalloc's benchmarks/challenging folder")
    parser.add_argument("--models", type=Path, help="a folder of id,lower,upper,size files")
    parser.add_argument("--minimalloc", type=Path, help="a MiniMalloc binary")
    parser.add_argument(
        "--omnimalloc",
        type=Path,
        default=Path(sys.executable) if importlib.util.find_spec("omnimalloc") else None,
        help="a Python that has omnimalloc 1.0.0; default: this one, if it has",
    )
    parser.add_argument(
        "--timeout", type=float, default=3, help="seconds in which omnimalloc minimises; default: 3"
    )
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: fresh")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES, help="these tables")
    options = parser.parse_args()
    for name in ["hard", "models", "minimalloc", "omnimalloc"]:
        if not (path := getattr(options, name)):
            print(f"Skipping what needs --{name}.")
        elif not (any(path.glob("*.csv")) if name in ("hard", "models") else path.is_file()):
            parser.error(f"--{name}: found nothing to use at {path}")
        else:
            setattr(options, name, path.absolute())
    return options


def main() -> None:
    options = parse_options()
    print(f"The generated problems come from --seed={options.seed}.")
    # A child's peak memory starts at its parent's, so plans are read in another process.
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as checker:
        bench = Bench(options, Path(scratch), checker)
        if options.hard and "fit" in options.only:
            fit_hard(bench, sorted(options.hard.glob("*.csv")))
        if options.hard and "minimise" in options.only:
            minimise(bench, "Hard instances", sorted(options.hard.glob("*.csv")))
        if options.models and "models" in options.only:
            minimise(bench, "Models", sorted(options.models.glob("*.csv")))
        if "tilings" in options.only:
            fill_tilings(bench, random.Random(options.seed))
        if "scale" in options.only:
            scale(bench, random.Random(options.seed))


if __name__ == "__main__":
    main()
