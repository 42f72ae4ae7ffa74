"""Builds a wheel that needs no LLVM. `tools/dev wheel` installs the tools that this calls."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

sys.dont_write_bytecode = True
from common import ROOT, capture  # noqa: E402

# What compiled programs may call: OpenMP's threads, printing, and the async dialect's runtime.
CARRIED = [
    "libomp.so",
    "libmlir_async_runtime.so",
    "libmlir_c_runner_utils.so",
    "libmlir_float16_utils.so",
    "libmlir_runner_utils.so",
]
SUPPORT = "libdevmem_llvm_support.so"


def patch(library: Path, *flags: str) -> list[str]:
    return capture("patchelf", *flags, library).stdout.split()


def build(folder: Path, output: Path) -> Path:
    settings = [f"build-dir={folder}", "cmake.define.DEVMEM_SELF_CONTAINED=ON"]
    settings += [
        f"cmake.define.CMAKE_{kind}_LINKER_FLAGS=-fuse-ld=lld" for kind in ("EXE", "SHARED")
    ]
    command = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "-v"]
    command += [f"--config-settings={setting}" for setting in settings]
    subprocess.run([*command, "--wheel-dir", output, ROOT], check=True)
    return next(output.glob("*.whl"))


def link_support(llvm: Path, users: list[Path], library: Path) -> None:
    """Makes a library of the few functions of LLVM that `users` call, under the same version."""
    undefined = capture("llvm-nm", "-D", "--undefined-only", *users).stdout
    versions = dict(re.findall(r"(\w+)@(LLVM_[\d.]+)", undefined))
    with tempfile.NamedTemporaryFile("w") as script:
        script.write(f"{min(versions.values())} {{ global: {'; '.join(versions)}; local: *; }};")
        script.flush()
        flags = [f"-Wl,-u,{symbol}" for symbol in versions]
        flags += [f"-Wl,--version-script={script.name},--gc-sections,-soname,{library.name},-s"]
        archives = [llvm / f"lib/libLLVM{name}.a" for name in ("Support", "Demangle")]
        capture("clang++", "-shared", "-fuse-ld=lld", *flags, *archives, "-o", library)


def carry_libraries(llvm: Path, folder: Path) -> None:
    """Debian's name the shared LLVM and MLIR, of which only the async runtime uses anything."""
    copies = []
    for name in CARRIED:
        original = llvm / "lib" / name
        copies.append(Path(shutil.copy(original, folder / patch(original, "--print-soname")[0])))
    link_support(llvm, copies, folder / SUPPORT)
    for copy in copies:
        for needed in patch(copy, "--print-needed"):
            if needed.startswith("libLLVM"):
                patch(copy, "--replace-needed", needed, SUPPORT)
            elif needed.lower().startswith("libmlir") and not (folder / needed).exists():
                patch(copy, "--remove-needed", needed)
        patch(copy, "--set-rpath", "$ORIGIN")


def carry_licences(llvm: Path, folder: Path) -> None:
    zstd = capture("cc", "-print-file-name=libzstd.so").stdout.strip()
    for name, path in {"llvm": llvm / "lib/libLLVMSupport.a", "zstd": Path(zstd)}.items():
        package = capture("dpkg", "--search", path.resolve()).stdout.partition(":")[0]
        shutil.copy(f"/usr/share/doc/{package}/copyright", folder / f"{name}.txt")
    for name in ("nanobind", "apache-tvm-ffi"):
        files = [
            file for file in metadata.files(name) or () if re.match("LICENSE|NOTICE", file.name)
        ]
        (folder / f"{name}.txt").write_text("\n".join(file.read_text() for file in files))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--llvm", type=Path, required=True, help="the prefix of Debian's LLVM")
    options = parser.parse_args()
    output = options.build / "wheel"
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        capture("wheel", "unpack", "-d", work / "open", build(options.build / "wheel-build", work))
        (tree,) = (work / "open").iterdir()
        carry_libraries(options.llvm, tree / "devmem/lib")
        carry_licences(options.llvm, next(tree.glob("*.dist-info")) / "licenses")
        capture("wheel", "pack", "-d", work / "open", tree)
        shutil.rmtree(output, ignore_errors=True)
        capture("auditwheel", "repair", "-w", output, *(work / "open").glob("*.whl"))
    (wheel,) = output.iterdir()
    print(f"{wheel} has {wheel.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
