#!/usr/bin/env python3
"""Compile the CUDA tests and the benchmark into a folder that needs only the NVIDIA driver."""

from __future__ import annotations

import argparse
import re
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from common import ROOT, capture, find_llvm, generate

INPUTS = ROOT / "test/Cuda/Inputs"
PROGRAMS = ["synchronous", "tokens", "two-streams", "token-loop", "forms", "staging"]
POOLS = ["caching", "native", "none"]
# With the size of each.
MODELS = {"mlp": 2, "resnet": 1, "transformer": 1, "dynamic": 1, "solver": 16}


@dataclass(frozen=True)
class Test:
    name: str
    source: str
    flags: list[str]
    expected: list[str]


def self_checking(name: str, source: str, *flags: str) -> Test:
    expected = " ".join(re.findall(r"^// expect: (.*)", source, re.M)).split()
    return Test(name, source, list(flags), expected)


def find_tests(devmem_run: Path, wanted: re.Pattern[str]) -> Iterator[Test]:
    suite = (INPUTS / "conformance.mlir").read_text()
    yield self_checking("conformance-caching", suite, "--pool=none")
    yield self_checking("conformance-naive", suite.replace(" caching ", " naive "), "--pool=none")
    native = capture("sed", "-f", INPUTS / "native-pools.sed", stdin=suite).stdout
    yield self_checking("conformance-native", native, "--pool=none")

    sources = {name: (INPUTS / f"{name}.mlir").read_text() for name in PROGRAMS}
    sources["random-streams"] = capture(
        sys.executable, INPUTS / "random_streams.py", "1", "6"
    ).stdout
    for name, source in sources.items():
        for pool in POOLS:
            yield self_checking(f"{name}-{pool}", source, f"--pool={pool}")
        yield self_checking(f"{name}-unplanned", source, "--plan=false")

    for model, size in MODELS.items():
        if not wanted.search(model):
            continue
        source = generate(model, f"--size={size}")
        words = capture(devmem_run, "--target=stock", stdin=source).stdout.split()
        # A sum and a hash take turns. A GPU may round differently, and so change the hash.
        yield Test(model, source, [], ["*" if i % 2 else f"~{w}" for i, w in enumerate(words)])


def compile_test(test: Test, build: Path, llvm: Path, bundle: Path) -> None:
    lower = [str(build / "bin/devmem-run"), "--target=cuda", "--emit=llvm", *test.flags]
    lowered = capture(*lower, stdin=test.source).stdout
    ir = capture(llvm / "mlir-translate", "--mlir-to-llvmir", stdin=lowered).stdout
    program = bundle / "tests" / test.name
    flags = ["-O1", "-s", "-Wno-override-module", "-Wl,--wrap=main", "-xir", "-", "-xnone"]
    # The fake has the driver's name and symbols, so it serves as a link stub.
    inputs = [
        ROOT / "test/Conversion/Inputs/print.c",
        INPUTS / "main.c",
        build / "test/fake-cuda/libcuda.so.1",
    ]
    libraries = [f"-L{bundle}/lib", "-ldevmem_mgpu", "-ldevmem_runtime", "-lm"]
    capture(llvm / "clang", *flags, *inputs, *libraries, "-o", program, stdin=ir)
    program.with_suffix(".expected").write_text("\n".join(test.expected) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the build folder")
    parser.add_argument("--output", type=Path, help="default: gpu-bundle in the build folder")
    parser.add_argument("--only", type=re.compile, default="", help="a pattern of test names")
    args = parser.parse_args()
    build: Path = args.build.resolve()
    bundle: Path = args.output or build / "gpu-bundle"
    if not (build / "test/fake-cuda").exists():
        sys.exit(f"{build} was configured without the tests")
    llvm = find_llvm(build) / "bin"

    for folder in ("counting", "lib", "tests"):
        (bundle / folder).mkdir(parents=True, exist_ok=True)
    for expected in bundle.glob("tests/*.expected"):
        expected.with_suffix("").unlink(missing_ok=True)
        expected.unlink()
    for pattern in ("libdevmem_runtime.so*", "libdevmem_mgpu.so*", "libdevmem_jit.so*"):
        for library in (build / "lib").glob(pattern):
            (bundle / "lib" / library.name).unlink(missing_ok=True)
            shutil.copy(library, bundle / "lib", follow_symlinks=False)
    shutil.copy(build / "bin/cuda-bench", bundle)
    shutil.copy(build / "bin/cuda-jit-check", bundle)
    shutil.copy(build / "tools/gpu-bundle/counting/libcuda.so.1", bundle / "counting")
    shutil.copy(Path(__file__).with_name("run"), bundle)

    tests = [t for t in find_tests(build / "bin/devmem-run", args.only) if args.only.search(t.name)]
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda test: compile_test(test, build, llvm, bundle), tests))
    size = sum(file.stat().st_size for file in bundle.rglob("*") if file.is_file())
    print(f"{bundle} has {len(tests)} tests in {size / 2**20:.1f} MiB; `run` in it starts them.")


if __name__ == "__main__":
    main()
