"""Measures the caching pool's speed and waste against other allocators."""

import argparse
import ctypes.util
import math
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from common import print_table

# The values of each metric, for each contender.
Results = dict[str, dict[str, list[float]]]

CONTENDERS = {
    "devmem": "devmem",
    "devmem-default": "devmem, with `devmemPoolGetDefault` at each call",
    "tvm-design": "TVM's design",
    "mimalloc": "mimalloc",
    "omp_target_alloc": "`omp_target_alloc`",
}
SPEEDUPS = [
    ("hot", "tvm-design", 3),
    ("hot", "mimalloc", 1),
    ("mixed", "mimalloc", 4),
    ("mixed", "omp_target_alloc", 25),
]
OPENMP, RANGE = "OpenMP", "Growing range, fake driver"
WASTE_BOUNDS = {OPENMP: 1.15, RANGE: 1.10}


class TraceError(Exception):
    pass


def read_trace(path: Path) -> str:
    """Gives a recorded trace as "slot bytes alignment" lines, where 0 bytes is a free."""
    data = path.read_bytes()
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    lines = data.decode(encoding, errors="replace").lower().splitlines()
    rows = [(number, line.split()) for number, line in enumerate(lines, 1) if line.strip()]
    if not rows or rows[0][1] != ["devmem-trace", "1"]:
        raise TraceError("the first line is not 'devmem-trace 1'")
    slots: dict[tuple[str, str], int] = {}
    spare: list[int] = []
    steps = []
    for number, row in rows[1:]:
        match row:
            case ["alloc", pool, _, _, address, size, alignment] if (
                size.isdecimal() and alignment.isdecimal()
            ):
                if not 0 < int(size) < 2**64 or int(alignment) >= 2**32:
                    raise TraceError(f"line {number}: the size or alignment is out of range")
                if (pool, address) in slots:
                    raise TraceError(f"line {number}: {address} is already allocated")
                slots[pool, address] = spare.pop() if spare else len(slots)
                steps.append(f"{slots[pool, address]} {int(size)} {int(alignment)}\n")
            case ["free", pool, _, _, address]:
                if (pool, address) not in slots:
                    raise TraceError(f"line {number}: {address} is not allocated")
                spare.append(slots.pop((pool, address)))
                steps.append(f"{spare[-1]} 0 0\n")
            case _:
                raise TraceError(f"line {number}: '{' '.join(row)}' is not an alloc or a free")
    if not steps:
        raise TraceError("it has no allocation")
    return "".join(steps)


def measure(build: Path, arguments: list[str], steps: str = "") -> Results:
    run = subprocess.run(
        [build / "bin/devmem-pool-bench", *arguments],
        input=steps,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"LD_LIBRARY_PATH": str(build / "test/fake-cuda")},
    )
    if run.returncode:
        sys.exit(run.returncode)
    results: Results = defaultdict(lambda: defaultdict(list))
    for line in run.stdout.splitlines():
        metric, contender, value = line.split()
        results[metric][contender].append(float(value))
    return results


def print_times(results: Results, metrics: dict[str, str]) -> None:
    rows = [
        [title, *(f"{results[metric][contender][0]:,.1f}" for metric in metrics)]
        for contender, title in CONTENDERS.items()
        if all(contender in results[metric] for metric in metrics)
    ]
    print_table(["Nanoseconds to allocate and free", *metrics.values()], rows)


def print_waste(columns: dict[str, tuple[Results, str]]) -> None:
    def summarize(values: list[float]) -> str:
        return f"{mean(values):,.3f}" + (f" (worst {max(values):,.3f})" if values[1:] else "")

    rows = [
        [
            metric.replace("growing-", "Growing, step ").capitalize(),
            *(summarize(results[metric][contender]) for results, contender in columns.values()),
        ]
        for metric in next(iter(columns.values()))[0]
        if metric != "time"
    ]
    print_table(["Peak reserved / peak live", *columns], rows)


def print_targets(times: Results, waste: dict[str, Results]) -> None:
    """Holds each of devmem's figures to its bound; waste counts by its worst trace."""
    rows = []

    def add(title: str, value: float, least: float = 0, most: float = math.inf) -> None:
        bound = f"at least {least:g}" if least else f"at most {most:g}"
        rows.append([title, f"{value:.3f}", bound, "met" if least <= value <= most else "MISSED"])

    def get_time(metric: str, contender: str = "devmem") -> float:
        return times[metric][contender][0]

    for metric, peer, least in SPEEDUPS:
        if peer in times[metric]:
            title = f"{metric.capitalize()}: time of {CONTENDERS[peer]} / ours"
            add(title, get_time(metric, peer) / get_time(metric), least=least)
    slowdown = get_time("mixed") / get_time("mixed", "tvm-design")
    add("Mixed: our time / that of TVM's design", slowdown, most=1.5)
    for metric in ("hot", "mixed"):
        title = f"{metric.capitalize()}: two threads / one"
        add(title, get_time(f"{metric}-2") / get_time(metric), most=1.5)
    for title, results in waste.items():
        worst = max(max(values["devmem"]) for values in results.values())
        add(f"Peak reserved / peak live: {title}", worst, most=WASTE_BOUNDS[title])
    print_table(["Target", "Measured", "Bound", "Result"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--trace", type=Path, help="replay a file that DEVMEM_TRACE recorded")
    parser.add_argument("--mimalloc", default=ctypes.util.find_library("mimalloc"))
    options = parser.parse_args()
    mimalloc = [options.mimalloc] if options.mimalloc else []
    if not mimalloc:
        print("mimalloc is skipped: install it, or give --mimalloc LIBRARY.\n")

    if options.trace:
        try:
            steps = read_trace(options.trace)
        except (OSError, TraceError) as error:
            sys.exit(f"{options.trace}: {error}")
        results = measure(options.build, ["replay", *mimalloc], steps)
        print_times(results, {"time": "Replay"})
        print_waste({OPENMP: (results, "devmem"), "TVM's design": (results, "tvm-design")})
        return

    times = measure(options.build, ["speed", *mimalloc])
    print_times(
        times,
        {"hot": "Hot", "hot-2": "Hot, 2 threads", "mixed": "Mixed", "mixed-2": "Mixed, 2 threads"},
    )
    waste = {OPENMP: measure(options.build, ["waste", "openmp"])}
    if (options.build / "test/fake-cuda/libcuda.so.1").exists():
        waste[RANGE] = measure(options.build, ["waste", "cuda"])
    else:
        print("The growing range is skipped: the fake driver is built with the tests.\n")
    columns = {title: (results, "devmem") for title, results in waste.items()}
    print_waste(columns | {"TVM's design": (waste[OPENMP], "tvm-design")})
    print_targets(times, waste)


if __name__ == "__main__":
    main()
