"""What the scripts in this folder and below it share."""

import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
GENERATOR = ROOT / "examples/models.py"


def capture(*command: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
    """Runs a command, and ends the script if that fails. Bytes that are not UTF-8 pass through."""
    result = subprocess.run(
        command, input=stdin, capture_output=True, encoding="utf-8", errors="surrogateescape"
    )
    if result.returncode:
        words = " ".join(map(str, command))
        sys.exit(f"{result.stderr}{words} ended with status {result.returncode}")
    return result


def generate(model: str, *flags: str) -> str:
    """Gives the program of one of the example models."""
    return capture(sys.executable, GENERATOR, model, *flags).stdout


def print_table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Prints Markdown, each row as soon as it is known."""
    titles = list(header)
    print("| " + " | ".join(titles) + " |\n|---" + "|--:" * (len(titles) - 1) + "|")
    for row in rows:
        cells = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
    print()


def find_environment(
    given: Path | None, folder: Path, packages: list[str], install: bool
) -> Path | None:
    """Gives the `given` interpreter, or else that of the venv in `folder`, if it exists."""
    python = given or folder / "bin/python"
    if install:
        if not given:
            capture(sys.executable, "-m", "venv", folder)
        capture(python, "-m", "pip", "install", *packages)
    return python if python.exists() else None


def find_llvm(build: Path, package: str = "MLIR") -> Path:
    """Gives the prefix of a build folder's MLIR, or of its "LLVM", which may lie elsewhere."""
    cache = build / "CMakeCache.txt"
    match = re.search(
        rf"^{package}_DIR:\w+=(.*)", cache.read_text() if cache.exists() else "", re.M
    )
    if not match:
        sys.exit(f"{build} is not a build folder with MLIR")
    return Path(match[1]).parents[2]
