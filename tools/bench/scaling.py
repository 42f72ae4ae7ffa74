#!/usr/bin/env python3
"""How the pipeline's time, memory and output grow when a program is ten times as large."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from inputs import shapes

GROWTH = 10
MOST_GROWTH = 15
# The passes refuse regions that are nested over 2,000 deep.
MOST_LEVELS = 190


class Cost(NamedTuple):
    seconds: float
    bytes: int
    ops: int


def compile_once(command: list[str]) -> Cost:
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        text = log.read()
    if status:
        sys.exit(f"{' '.join(command)} failed:\n{text[:2000]}")
    ops = sum(map(int, re.findall(r'^ *"[\w.]+" : (\d+)', text, re.M)))
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, ops)


def measure(shape: str, size: int, arguments: argparse.Namespace) -> Cost:
    """The least of some runs. Bytecode is written, since printing a nest is quadratic."""
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
        # In another process, since a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, shapes.__file__, shape, str(size)], stdout=file, check=True)
        command = [
            str(arguments.build / "bin/devmem-opt"),
            file.name,
            f"--devmem-{arguments.target}-pipeline",
            "--print-op-stats=json",
            "--mlir-disable-threading",
            "--mlir-print-op-on-diagnostic=false",
            "--emit-bytecode",
            "-o=/dev/null",
        ]
        return min(compile_once(command) for _ in range(arguments.runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(shapes.SHAPES))
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--target", choices=["openmp", "memref", "cuda"], default="openmp")
    parser.add_argument("--size", type=int, default=500, help="of the smaller program")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.shapes) - set(shapes.SHAPES):
        parser.error(f"there is no shape {', '.join(sorted(unknown))}")

    print(f"{'shape':16}{'size':>7}{'seconds':>9}{'time':>8}{'memory':>8}{'ops':>8}")
    above = []
    for name in arguments.shapes or shapes.SHAPES:
        size = min(arguments.size, MOST_LEVELS) if name.startswith("nest") else arguments.size
        # What the tool takes for a tiny program would hide the growth.
        start, small, large = (measure(name, n, arguments) for n in (2, size, size * GROWTH))
        ratios = [
            (large.seconds - start.seconds) / max(small.seconds - start.seconds, 1e-3),
            (large.bytes - start.bytes) / max(small.bytes - start.bytes, 1),
            large.ops / small.ops,
        ]
        growth = "".join(f"{ratio:7.1f}x" for ratio in ratios)
        print(f"{name:16}{size * GROWTH:7}{large.seconds:9.2f}{growth}", flush=True)
        if max(ratios) > MOST_GROWTH:
            above.append(name)
    print(f"Above {MOST_GROWTH}x: {', '.join(above) or 'none'}")


if __name__ == "__main__":
    main()
