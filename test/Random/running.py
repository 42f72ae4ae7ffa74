"""Runs the tools, which are taken from PATH, and the oracle."""

import functools
import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from generator import make_module

STOCK_LOWERING = [
    "--convert-linalg-to-loops",
    "--scf-forall-to-for",
    "--async-func-to-async-runtime",
    "--async-to-async-runtime",
    "--async-runtime-ref-counting",
    "--convert-async-to-llvm",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-to-llvm",
    "--convert-arith-to-llvm",  # The pass before it may leave constants that it has folded.
    "--reconcile-unrealized-casts",
    "--emit-bytecode",
    "--verify-each=false",
]
ENVIRONMENT = {"OMP_NUM_THREADS": "3", "KMP_BLOCKTIME": "0", "LLVM_DISABLE_SYMBOLIZATION": "1"}
TIMEOUT = 300
# Jobs that are forked later share it.
SCRATCH = tempfile.TemporaryDirectory(prefix="devmem-random-")


class Failure(Exception):
    """`kind` is what the reducer keeps. `seeds` are those at fault, if that is known."""

    def __init__(self, kind, details="", seeds=()):
        super().__init__(f"{kind}\n{details}".rstrip())
        self.kind, self.seeds = kind, seeds


def execute(command, text, environment=None):
    """Returns the status, the output and the errors of a tool that reads `text`."""
    if command[0].startswith(("mlir-", "devmem-")):
        command = [*command, "--mlir-disable-threading"]
    try:
        done = subprocess.run(
            command,
            input=text.encode("latin-1"),
            capture_output=True,
            timeout=TIMEOUT,
            env=os.environ | ENVIRONMENT | (environment or {}),
        )
    except subprocess.TimeoutExpired:
        raise Failure(f"{Path(command[0]).name} does not end") from None
    return done.returncode, done.stdout.decode("latin-1"), done.stderr.decode("latin-1")


def run(command, text="", environment=None):
    status, output, errors = execute(command, text, environment)
    if status or errors:
        raise Failure(f"{Path(command[0]).name} ends with status {status}", errors[:1500])
    return output


@functools.cache
def get_library():
    library = f"{SCRATCH.name}/library.so"
    run(
        [
            "clang",
            "-O1",
            "-shared",
            "-fPIC",
            str(Path(__file__).parent / "library.c"),
            "-o",
            library,
        ]
    )
    return library


def run_stock(text):
    """clang -O0 takes a third of the time of mlir-runner."""
    folder = Path(shutil.which("mlir-opt")).resolve().parent.parent / "lib"
    # With an rpath the linker would read all of LLVM's symbols.
    libraries = [f"-L{folder}", "-Wl,--allow-shlib-undefined", "-lomp", get_library()]
    libraries += ["-lmlir_c_runner_utils", "-lmlir_async_runtime"]
    program = f"{SCRATCH.name}/oracle{os.getpid()}"
    lowered = run(["mlir-opt", *STOCK_LOWERING], text)
    translated = run(["mlir-translate", "--mlir-to-llvmir"], lowered)
    run(["clang", "-w", "-O0", "-xir", "-", "-xnone", *libraries, "-o", program], translated)
    return run([program], environment={"LD_LIBRARY_PATH": str(folder)})


def run_cached(text, cache, compute=run_stock):
    """`cache` is a folder, or None."""
    saved = cache and cache / hashlib.sha256(text.encode()).hexdigest()
    if saved and saved.exists():
        return saved.read_text()
    output = compute(text)
    if saved:
        saved.write_text(output)
    return output


def run_oracle(programs, cache=None):
    def compute(text):
        output = run_stock(text)
        if len(output.splitlines()) != sum(1 + program.may_stop for program in programs):
            raise Failure("the oracle skips programs", output)
        if "signal" in output:
            raise Failure("the oracle crashes", output)
        return output

    return run_cached(make_module(programs, "oracle"), cache, compute)
