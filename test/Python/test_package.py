import ast
import re
import shutil
from pathlib import Path

import devmem
from devmem import _install, _native


def test_quickstart(python, source):
    output = python((source / "examples/quickstart.py").read_text())
    assert output == "[[1.5 1.5 1.5 1.5]\n [1.5 1.5 1.5 1.5]]\n"


def test_the_manuals_examples(python, source, tmp_path):
    """They run as one program. A comment after `print` is its output."""
    blocks = re.findall(r"```python\n(.*?)```", (source / "docs/python.md").read_text(), re.S)
    assert blocks[0] == (source / "examples/quickstart.py").read_text()
    program = "".join(blocks)
    fake_cuda = _install.LIB.resolve().parent / "test/fake-cuda"
    output = python(program, cwd=tmp_path, LD_LIBRARY_PATH=str(fake_cuda))
    assert output.splitlines()[2:] == re.findall(r"print\(.*  # (.*)", program)[1:]


def test_the_stub_names_what_the_module_has():
    def is_public(name):
        return not name.startswith("__") or "dlpack" in name or "array" in name

    stub = ast.parse((_install.ROOT / "_native.pyi").read_text()).body
    definitions = {node.name: node for node in stub if hasattr(node, "name")}
    assert {*definitions, "version", "mlir_version"} == set(filter(is_public, vars(_native)))
    for name, node in definitions.items():
        if isinstance(node, ast.ClassDef):
            members = {member.name for member in node.body if hasattr(member, "name")}
            actual = vars(getattr(_native, name))
            assert set(filter(is_public, members)) == set(filter(is_public, actual))
    assert (_install.ROOT / "py.typed").exists()


def test_config(python):
    def config(*flags):
        return python(f"import sys; sys.argv[1:] = {['config', *flags]}\n{MAIN}")

    assert re.findall(r"^(\w+): /", config(), re.M) == ["includedir", "libdir", "cmakedir"]
    assert Path(config("--includedir").strip(), "devmem/Runtime/Runtime.h").exists()
    assert Path(config("--libdir").strip(), "libdevmem_runtime.so").exists()
    assert Path(config("--cmakedir").strip(), "DevmemConfig.cmake").exists()


MAIN = "from devmem.__main__ import main; main()"


def test_tools(python):
    code = "import os, sys; sys.argv = ['bin/devmem-run', '--help']\n"
    code += "os.environ.pop('LD_PRELOAD', None)\n"  # A sanitized tool has its own ASan.
    assert "--stats" in python(code + "from devmem.__main__ import run_tool; run_tool()")


def test_without_llvm(python, tmp_path):
    """All but the compiler works, and that says what to install."""
    package = tmp_path / "devmem"
    shutil.copytree(_install.ROOT, package, ignore=shutil.ignore_patterns("bin", "lib", "include"))
    (package / "lib").mkdir()
    shutil.copy(_install.LIB / "libdevmem_runtime.so", package / "lib")
    library = (_install.LIB / "libdevmem_jit.so").read_bytes()
    # A static build names no libMLIR, but each names this one.
    library = library.replace(b"libstdc++.so", b"libGONE++.so")
    (package / "lib/libdevmem_jit.so").write_bytes(library)
    code = """if True:
        import devmem
        print(devmem.empty(2).nbytes, devmem.pack([(0, 1, 5)]).height)
        try:
            devmem.compile("")
        except ImportError as error:
            print(error)"""
    output = python(code, cwd=tmp_path)
    assert output.startswith("8 5\n")
    assert "libGONE++.so" in output and f"install libmlir-{_native.mlir_version}" in output


def test_version(source):
    assert f'version = "{devmem.__version__}"' in (source / "pyproject.toml").read_text()
    assert (
        f"project(Devmem VERSION {devmem.__version__} " in (source / "CMakeLists.txt").read_text()
    )
