"""Prints the bytes that IREE allocates in one call of the @forward on standard input."""

import re
import subprocess
import sys
from pathlib import Path

TOOLS = Path(sys.executable).parent
FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
    "--iree-stream-partitioning-favor=min-peak-memory",
    # What depends on weights alone still leaves @forward, for an initializer.
    "--iree-opt-const-eval=false",
    "--compile-to=stream",
]


def run(tool: str, text: str, *flags: str) -> str:
    command = [str(TOOLS / tool), "-", "--mlir-disable-threading", *flags]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def plan(model: str, length: int, level: str) -> int:
    planned = run("iree-compile", model, f"--iree-opt-level={level}", *FLAGS)
    # With the dynamic extent put in, the sizes fold to numbers.
    planned, dynamic = re.subn(
        r"hal\.buffer_view\.dim<.*?>\[\d+\]", f"arith.constant {length}", planned
    )
    if dynamic:
        planned = run("iree-opt", planned, "--canonicalize")
    forward = planned[planned.index("util.func public @forward") :]
    sizes: dict[str, int] = {}
    live = peak = 0
    for line in forward.splitlines():
        if "stream.resource.alloc" in line:
            match = re.match(r"\s*(%\w+).*\{%c(\d+)(_\d+)?\}", line)
            if not match:
                sys.exit(f"this size is not a number: {line}")
            sizes[match[1]] = int(match[2])
            live += sizes[match[1]]
            peak = max(peak, live)
        elif match := re.search(r"stream\.resource\.dealloca .*?(%\w+) :", line):
            live -= sizes[match[1]]
    return peak


def main() -> None:
    model, length = sys.stdin.read(), sys.argv[1]
    print(min(plan(model, int(length), level) for level in ("O0", "O3")))


if __name__ == "__main__":
    main()
