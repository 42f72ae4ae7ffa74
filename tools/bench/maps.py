"""Counts the bytes that Fortran programs move to and from an OpenMP device.

Each program of inputs/maps has no data regions. Its `!twin` lines are the best ones that we could
write by hand, and become directives in its twin.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from common import ROOT, print_table
from flang import compile_program
from planning import Tools, find_tools

PROGRAMS = ROOT / "tools/bench/inputs/maps"
# Has libomptarget report each mapping that it makes or removes, and each copy.
REPORTING = {"LIBOMPTARGET_INFO": str(0x08 | 0x20), "OMP_TARGET_OFFLOAD": "mandatory"}
EVENT = re.compile(r"(Creating new map entry|Removing map entry|Copying data).*? Size=(\d+)")


@dataclass
class Traffic:
    moved: int = 0
    transfers: int = 0
    allocations: int = 0
    peak: int = 0
    left_mapped: int = 0


def count_traffic(report: str) -> Traffic:
    traffic = Traffic()
    for event, size in EVENT.findall(report):
        if event == "Copying data":
            traffic.moved += int(size)
            traffic.transfers += 1
        elif event == "Removing map entry":
            traffic.left_mapped -= int(size)
        else:
            traffic.allocations += 1
            traffic.left_mapped += int(size)
            traffic.peak = max(traffic.peak, traffic.left_mapped)
    return traffic


def measure(tools: Tools, source: Path, flags: list[str], folder: Path) -> tuple[str, Traffic]:
    compile_program(tools, source, folder / "program", flags)
    result = subprocess.run(
        [folder / "program"], env=os.environ | REPORTING, capture_output=True, text=True, check=True
    )
    return result.stdout, count_traffic(result.stderr)


def compare(tools: Tools, sources: Iterable[Path], folder: Path) -> Iterator[list[object]]:
    for source in sources:
        twin = folder / source.name
        twin.write_text(source.read_text().replace("!twin ", "!$omp "))
        contenders = {
            "By hand": (twin, []),
            "flang": (source, []),
            "devmem": (source, ["--devmem-openmp-pipeline"]),
            "hoist-past-peak": (source, ["--devmem-openmp-pipeline=hoist-past-peak=true"]),
        }
        results = {name: measure(tools, *how, folder) for name, how in contenders.items()}
        if len({output for output, _ in results.values()}) > 1:
            sys.exit(f"the versions of {source.name} disagree: {results}")
        best = results["By hand"][1].moved
        for name, (_, traffic) in results.items():
            ratio = f"{traffic.moved / best:.2f}"
            yield [source.stem, name, f"{traffic.moved:,}", ratio, f"{traffic.peak:,}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("programs", nargs="*", type=Path, default=sorted(PROGRAMS.glob("*.f90")))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = compare(find_tools(options.build), options.programs, Path(folder))
        print_table(["Program", "Version", "Bytes moved", "To twin's", "Device's peak"], rows)


if __name__ == "__main__":
    main()
