"""Measures the static arena of a CNN, beside the one that ExecuTorch plans."""

import argparse
import os
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from common import ROOT, capture, find_environment, find_llvm, print_table

PACKAGES = ["executorch==1.6.0", "torch==2.15.0", "torchvision==0.29.2", "torch-mlir==20261001"]
MODEL = "mobilenet_v2"
SETTINGS = {"devmem": "", "devmem, `fit=min`": "fit=min"}
BUFFERIZE = [
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries"
    " function-boundary-type-conversion=identity-layout-map",
    "--canonicalize",
    "--cse",
]


def measure_arena(build: Path, forward: Path, options: str) -> int:
    """Of @forward alone, whose input and output are its caller's."""
    pipeline = f"--devmem-memref-pipeline=arena=global result-arguments=true {options}"
    # Weights that were left out must not look equal.
    parts = forward.read_text().split("__elided__")
    text = "".join(f"{part}weight{number}" for number, part in enumerate(parts[:-1])) + parts[-1]
    planned = capture(build / "bin/devmem-opt", *BUFFERIZE, pipeline, stdin=text).stdout
    (size,) = re.findall(r'memref.global "private" @devmem_arena : memref<(\d+)xi8>', planned)
    return int(size)


def run_as_c(build: Path, program: Path, options: str) -> list[str]:
    """Gives the error against PyTorch, and a hash of the result."""
    tools, executable = find_llvm(build) / "bin", program.with_suffix("")
    pipeline = f"--devmem-emitc-pipeline={options}"
    emitc = capture(build / "bin/devmem-opt", program, *BUFFERIZE, pipeline).stdout
    source = capture(tools / "mlir-translate", "--mlir-to-cpp", stdin=emitc).stdout
    printing = ROOT / "test/Conversion/Inputs/print.c"
    flags = ["-std=c99", "-O1", "-xc", "-", "-lm"]
    capture(tools / "clang", printing, *flags, "-o", executable, stdin=source)
    return capture(executable).stdout.split()


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev bench firmware", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--install", action="store_true", help="install PyTorch and ExecuTorch")
    parser.add_argument("--python", type=Path, help="an interpreter that has them already")
    options = parser.parse_args()

    home = options.build / "firmware"
    if options.python and not options.python.is_file():
        parser.error(f"there is no file '{options.python}'")
    python = find_environment(options.python, home / "venv", PACKAGES, options.install)
    if not python:
        print("Firmware is skipped, as it downloads several GB: give --install or --python.\n")
        return

    # The peer imports the examples.
    os.environ["PYTHONPATH"] = str(ROOT / "examples")
    home.mkdir(exist_ok=True)
    program, forward = home / f"{MODEL}.mlir", home / f"{MODEL}.elided.mlir"
    if not forward.exists():
        capture(
            python, ROOT / "examples/export_torch.py", MODEL, "-o", program, "--elided", forward
        )
    planned = capture(python, ROOT / "tools/bench/peers/executorch_plan.py", MODEL).stdout
    peer = int(planned.split()[-1])
    rows: list[list[object]] = [["ExecuTorch", peer, "1.000", ""]]
    hashes = set()
    for name, setting in SETTINGS.items():
        size = measure_arena(options.build, forward, setting)
        error, bits = run_as_c(options.build, program, setting)
        hashes.add(bits)
        rows.append([name, size, f"{size / peer:.3f}", f"{float(error):.0e}"])
    if len(hashes) > 1:
        sys.exit("fit changes the result")
    print_table(["MobileNetV2", "Arena, bytes", "Ratio", "Error"], rows)


if __name__ == "__main__":
    main()
