"""Where the package keeps its native files."""

from __future__ import annotations

import functools
from pathlib import Path

from . import _native

ROOT = Path(_native.__file__).parent
BIN = ROOT / "bin"
INCLUDE = ROOT / "include"
LIB = ROOT / "lib"
CMAKE = LIB / "cmake" / "Devmem"


@functools.cache
def load_jit() -> None:
    """Loads the compiler, and with it the system's MLIR and LLVM unless the wheel has its own."""
    try:
        _native.load_jit(str(LIB / "libdevmem_jit.so"))
    except OSError as error:
        version = _native.mlir_version
        raise ImportError(
            f"devmem's compiler needs the shared libraries of LLVM and MLIR {version}: {error}\n"
            f"On Debian or Ubuntu: apt-get install libmlir-{version} liboffload-{version}\n"
            f"Elsewhere, install LLVM {version} with MLIR, OpenMP and offloading, and add its lib"
            " folder to LD_LIBRARY_PATH."
        ) from None
