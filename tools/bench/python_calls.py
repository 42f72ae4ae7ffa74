#!/usr/bin/env python3
"""What a call from Python costs, beside the same call through TVM FFI."""

from __future__ import annotations

import argparse
import importlib.util
import os
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from common import print_table

# `touch` does next to nothing, so that its time is the call's.
IR = """
!a = memref<?x4xf32>
func.func @touch(%x: !a, %y: !a, %out: !a) {
  %v = affine.load %x[0, 0] : !a
  %w = affine.load %y[0, 0] : !a
  %sum = arith.addf %v, %w : f32
  affine.store %sum, %out[0, 0] : !a
  return
}
func.func @fresh(%x: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %y = arith.addf %x, %x : tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}
"""


def nanoseconds(functions: list[Callable[..., Any]], arrays: list[Any]) -> list[float]:
    """The CPU time of one call of each function: the best of interleaved rounds."""
    names = dict(zip("xyz", arrays, strict=False))
    timers = [
        timeit.Timer(f"f({', '.join(names)})", timer=time.thread_time, globals={"f": f, **names})
        for f in functions
    ]
    rounds = [[timer.timeit(20_000) for timer in timers] for _ in range(15)]
    return [min(times) / 20_000 * 1e9 for times in zip(*rounds, strict=True)]


def resident_kib() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") // 1024


def growth(function: Callable[..., Any], arrays: list[Any]) -> int:
    for _ in range(10_000):
        function(*arrays)
    before = resident_kib()
    for _ in range(1_000_000):
        function(*arrays)
    return resident_kib() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    build = parser.parse_args().build
    sys.path.insert(0, str(build / "python"))
    import numpy as np
    import tvm_ffi

    import devmem

    module = devmem.compile(IR)
    with tempfile.TemporaryDirectory() as folder:
        module.export(f"{folder}/calls.so")
        exported = tvm_ffi.load_module(f"{folder}/calls.so")

    arrays = [np.ones((4, 4), np.float32) for _ in range(3)]
    kinds: dict[str, list[Any]] = {"NumPy": arrays}
    if importlib.util.find_spec("torch"):
        kinds["PyTorch"] = [importlib.import_module("torch").from_numpy(a) for a in arrays]
    kinds["devmem.Tensor"] = [devmem.empty((4, 4)) for _ in arrays]
    kinds["tvm_ffi.Tensor"] = [tvm_ffi.from_dlpack(a) for a in arrays]

    rows: list[list[object]] = [
        [label, kind, *map(round, nanoseconds([module[name], exported[name]], values[:count]))]
        for name, label, count in (("touch", "3 arrays", 3), ("fresh", "1 array, 1 result", 1))
        for kind, values in kinds.items()
    ]
    print_table(["Call", "Arrays", "devmem, ns", "tvm_ffi, ns"], rows)
    if "PyTorch" not in kinds:
        print("Skipped PyTorch, which is not installed.\n")

    rows = [
        ["3 arrays", growth(module.touch, arrays)],
        ["1 array, 1 result", growth(module.fresh, arrays[:1])],
    ]
    print_table(["A million calls", "Growth of resident memory, KiB"], rows)


if __name__ == "__main__":
    main()
