"""Measures the static checker's share of the OpenMP pipeline's time."""

import argparse
import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from common import capture, generate, print_table

CASES = [(name, None) for name in ("mlp", "resnet", "unet", "transformer", "dynamic", "solver")]
CHAINS = [("chain", size) for size in (1000, 10_000)]


def measure(tools: Path, program: str) -> tuple[float, float]:
    """Gives the seconds of the checker, and of the pipeline that it is part of."""
    flags = ["--devmem-openmp-pipeline=warnings=error", "--mlir-disable-threading"]
    flags += ["--mlir-timing", "--mlir-timing-display=list", "--mlir-output-format=json"]
    report = capture(tools / "devmem-opt", *flags, "--emit-bytecode", stdin=program).stderr
    seconds = {row["name"]: row["wall"]["duration"] for row in json.loads(report)}
    return seconds["CheckPass"], seconds["DevmemOncePass"] + seconds["ConvertDevmemToOpenMP"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("files", type=Path, nargs="*", help="programs to use instead of the models")
    options = parser.parse_args()
    tools = options.build / "bin"

    def report(name: str, *file: Path, source: str = "") -> list[str]:
        program = capture(tools / "devmem-run", "--emit=bufferized", *file, stdin=source).stdout
        times = [measure(tools, program) for _ in range(options.runs)]
        check, total = map(min, zip(*times, strict=True))
        return [name, f"{1000 * check:,.1f}", f"{1000 * total:,.1f}", f"{check / total:.0%}"]

    def report_model(name: str, size: int | None) -> list[str]:
        if size:
            return report(f"{name}, {size:,} buffers", source=generate(name, f"--size={size}"))
        return report(name, source=generate(name))

    files = (report(path.stem, path) for path in options.files)
    models = (report_model(*case) for case in CASES + CHAINS)
    print_table(
        ["Program", "Checker, ms", "Pipeline, ms", "Share"], files if options.files else models
    )


if __name__ == "__main__":
    main()
