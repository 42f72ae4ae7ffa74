"""Measures the static checker's share of the OpenMP pipeline's time."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

MODELS = Path(__file__).resolve().parents[2] / "examples/models.py"
CASES = [(name, None) for name in ("mlp", "resnet", "unet", "transformer", "dynamic", "solver")]
CHAINS = [("chain", size) for size in (1000, 10_000)]


def run(command: list[str | Path], text: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    done = subprocess.run(command, input=text, capture_output=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr.decode(errors='replace')}")
    return done


def measure(tools: Path, program: bytes) -> tuple[float, float]:
    """Gives the seconds of the checker, and of the pipeline that it is part of."""
    flags = ["--devmem-openmp-pipeline=warnings=error", "--mlir-disable-threading"]
    flags += ["--mlir-timing", "--mlir-timing-display=list", "--mlir-output-format=json"]
    report = run([tools / "devmem-opt", *flags, "--emit-bytecode"], program).stderr
    seconds = {row["name"]: row["wall"]["duration"] for row in json.loads(report)}
    return seconds["CheckPass"], seconds["DevmemOncePass"] + seconds["ConvertDevmemToOpenMP"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("files", type=Path, nargs="*", help="programs to use instead of the models")
    options = parser.parse_args()
    tools = options.build / "bin"

    def report(name: str, source: bytes) -> None:
        program = run([tools / "devmem-run", "--emit=bufferized"], source).stdout
        times = [measure(tools, program) for _ in range(options.runs)]
        check, total = map(min, zip(*times, strict=True))
        row = f"| {name} | {1000 * check:,.1f} | {1000 * total:,.1f} | {check / total:.0%} |"
        print(row, flush=True)

    print("| Program | Checker, ms | Pipeline, ms | Share |\n|---|---|---|---|")
    for path in options.files:
        report(path.stem, path.read_bytes())
    for name, size in [] if options.files else CASES + CHAINS:
        source = run([sys.executable, MODELS, name, *([f"--size={size}"] if size else [])]).stdout
        report(f"{name}, {size:,} buffers" if size else name, source)


if __name__ == "__main__":
    main()
