"""Runs random programs with and without hoisted maps, and compares what libomptarget reports."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "tools/bench"))
from generator import EXTERNALS, generate
from maps import REPORTING, Traffic, count_traffic

COMPILE = Path(__file__).resolve().parents[3] / "examples/flang/compile.sh"
CAPACITY = 3000
# Each batch takes the next: its options, and how far the device's peak may rise.
SETTINGS = [
    ("", 0),
    ("hoist-past-peak=true", sys.maxsize),
    (f"capacity=device:{CAPACITY}", CAPACITY),
]
MARK = """
subroutine mark()
  write (0, '(A)') 'next program'
  print '(A)', 'next program'
  flush (6)
end subroutine
"""


def call(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{command} fails in {Path.cwd()}:\n{result.stderr[-3000:]}")
    return result.stdout


def compile_both(setting: str, flags: list[str]) -> None:
    """Makes stock.o and hoisted.o as compile.sh would, but runs the front end only once."""
    triple = call("llvm-config", "--host-target").strip()
    fc1 = ["flang", "-fc1", "-triple", triple, "-mrelocation-model", "pic", "-pic-level", "2"]
    fc1 += ["-fopenmp", "-fopenmp-version=60", *flags]
    printing = ["--mlir-print-op-generic", "--mlir-print-debuginfo"]
    saving = ["-save-temps=cwd", *(word for flag in printing for word in ("-mmlir", flag))]
    call(
        *fc1, f"--offload-targets={triple}", "-emit-llvm-bc", *saving, "batch.f90", "-o", "stock.bc"
    )
    for_device = ["-fopenmp-is-target-device", "-fopenmp-host-ir-file-path", "stock.bc"]
    call(*fc1, "-emit-obj", *for_device, "batch.f90", "-o", "device.o")
    image = f"--image=file=device.o,triple={triple},arch=generic,kind=openmp"
    call("llvm-offload-binary", image, "-o", "image")
    lenient, pipeline = "--allow-unregistered-dialect", f"--devmem-openmp-pipeline={setting}"
    call(
        "devmem-opt", "batch-llvmir.mlir", lenient, pipeline, "--emit-bytecode", "-o", "out.mlirbc"
    )
    call("mlir-translate", lenient, "--mlir-to-llvmir", "out.mlirbc", "-o", "hoisted.ll")
    for module in ("stock.bc", "hoisted.ll"):
        output = Path(module).with_suffix(".o").name
        call(*fc1, "-emit-obj", "-fembed-offload-object=image", "-x", "ir", module, "-o", output)


def write_batch(seeds: range, path: Path) -> None:
    uses = [f"use program_{seed}, only: run_{seed} => run" for seed in seeds]
    calls = [f"call mark()\ncall run_{seed}()" for seed in seeds]
    path.write_text("\n".join([*map(generate, seeds), "program main", *uses, *calls, "end\n"]))


def run(name: str) -> list[tuple[str, Traffic]]:
    call(COMPILE, f"{name}.o", "outside.o", "-o", name)
    result = subprocess.run(
        f"./{name}", env=os.environ | REPORTING, capture_output=True, text=True, timeout=60
    )
    outputs, reports = (text.split("next program\n")[1:] for text in (result.stdout, result.stderr))
    if result.returncode:
        sys.exit(f"program {len(reports)} of {Path(name).resolve()} fails")
    return list(zip(outputs, map(count_traffic, reports), strict=True))


def find_fault(stock: tuple[str, Traffic], ours: tuple[str, Traffic], room: int) -> str | None:
    if ours[0] != stock[0]:
        return "prints something else"
    if ours[1].moved > stock[1].moved:
        return "moves more bytes"
    if ours[1].peak > max(stock[1].peak, room):
        return "holds more on the device"
    return "leaves something mapped" if ours[1].left_mapped != stock[1].left_mapped else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, required=True)
    parser.add_argument("--batch", type=int, default=25, help="programs in each executable")
    parser.add_argument("--flag", action="append", default=[], help="for flang, as --flag=-O2")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(options.folder)
    Path("outside.f90").write_text(EXTERNALS + MARK)
    call(COMPILE, "-c", "outside.f90")

    before = after = improved = 0
    end = options.first + options.count
    for first in range(options.first, end, options.batch):
        seeds = range(first, min(first + options.batch, end))
        setting, room = SETTINGS[first // options.batch % len(SETTINGS)]
        write_batch(seeds, Path("batch.f90"))
        compile_both(setting, options.flag)
        for seed, stock, ours in zip(seeds, run("stock"), run("hoisted"), strict=True):
            if fault := find_fault(stock, ours, room):
                sys.exit(f"with '{setting}', program_{seed} {fault}:\n{stock}\n{ours}")
            before, after = before + stock[1].moved, after + ours[1].moved
            improved += ours[1].moved < stock[1].moved
    print(f"{options.count} programs agree, and {improved} move fewer bytes: {after} of {before}")
    if not improved:
        sys.exit("nothing was hoisted")


if __name__ == "__main__":
    main()
