"""Links a compiled module into a shared library for TVM FFI."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from . import _install, _native

_ARCHIVES = ("libdevmem_tvm_ffi.a", "libdevmem_call.a")


def export(module: _native.Module, path: Path) -> None:
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    if not shutil.which(compiler[0]):
        raise RuntimeError(
            f"exporting needs a C++ compiler to link with, and '{compiler[0]}' is missing."
            " Install g++ or clang, or set CXX."
        )
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {path.parent}")
    # Beside the output, so that it appears whole, and a loaded library is never overwritten.
    with tempfile.TemporaryDirectory(dir=path.parent) as name:
        folder = Path(name).absolute()
        code, glue, *libraries = module.write_objects(str(folder))
        # Shared, so that a process has one set of pools. Each static copy would also take from
        # the loader's small reserve of thread-local storage.
        libraries.append(str(_install.LIB.resolve() / "libdevmem_runtime.so"))
        (folder / "exports").write_text("{ global: __tvm_ffi_*; local: *; };\n")
        # Results may outlive the library's handle, and their deleters are in the library.
        flags = ["-z", "nodelete", "--version-script=exports", "--gc-sections", "-rpath=$ORIGIN"]
        flags += [f"-rpath={Path(library).parent}" for library in libraries]
        command = [*compiler, "-shared", "-o", "library.so", code, glue]
        command += [*(str(_install.LIB / name) for name in _ARCHIVES), *libraries]
        command += ["-pthread", "-ldl", *(word for flag in flags for word in ("-Xlinker", flag))]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if result.returncode:
            raise RuntimeError(f"linking {path} failed:\n{result.stderr}")
        (folder / "library.so").replace(path)
