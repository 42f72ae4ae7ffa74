import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import devmem
from devmem import _install

ANSWER = "func.func @f() -> i32 {\n%x = arith.constant 42 : i32\nreturn %x : i32\n}\n"

CHAIN = """
func.func @f(%x: tensor<64x64xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %e = tensor.empty() : tensor<64x64xf32>
  %t = linalg.transpose ins(%x : tensor<64x64xf32>) outs(%e : tensor<64x64xf32>)
      permutation = [1, 0]
  %y = linalg.matmul ins(%t, %t : tensor<64x64xf32>, tensor<64x64xf32>)
      outs(%x : tensor<64x64xf32>) -> tensor<64x64xf32>
  %v = tensor.extract %y[%c0, %c0] : tensor<64x64xf32>
  return %v : f32
}
"""


def test_sources(tmp_path):
    path = tmp_path / "a b.mlir"
    path.write_bytes(b"\xef\xbb\xbf" + ANSWER.replace("\n", "\r\n").encode())
    command = [_install.BIN / "devmem-opt", "--emit-bytecode"]
    bytecode = subprocess.run(command, input=ANSWER.encode(), capture_output=True).stdout
    printable = type("Module", (), {"__str__": lambda self: ANSWER})()
    for ir in (ANSWER, ANSWER.replace("\n", " "), path, str(path), bytecode, printable):
        assert devmem.compile(ir).f() == 42


def test_bad_sources(tmp_path):
    with pytest.raises(FileNotFoundError):
        devmem.compile(str(tmp_path / "absent.mlir"))
    with pytest.raises(TypeError, match="not int"):
        devmem.compile(3)
    with pytest.raises(devmem.CompileError):
        devmem.compile(b"\xff\xfe\x00")


def test_diagnostics():
    with pytest.raises(devmem.CompileError) as error:
        devmem.compile(ANSWER.replace("%x : i32", "%y : i32"))
    assert str(error.value).startswith("<string>:3:8: error: use of undeclared SSA value name")
    assert "return %y : i32" in str(error.value)


def test_an_undefined_function_and_shared_libs():
    text = """func.func private @zlibCompileFlags() -> i64
        func.func private @absent_function()
        func.func @f() { call @absent_function() : () -> () \n return }"""
    with pytest.raises(devmem.CompileError, match="2:9: error: no library defines 'absent_f"):
        devmem.compile(text)
    with pytest.raises(devmem.CompileError, match="cannot load a shared library: .*absent.so"):
        devmem.compile(text, shared_libs=["absent.so"])


@pytest.mark.parametrize(
    "options, error, message",
    [
        ({"target": "abacus"}, ValueError, "unknown target 'abacus'; choose from openmp"),
        ({"target": None}, TypeError, "target"),
        ({"opt_level": 4}, ValueError, "opt_level"),
        ({"pool": "deep"}, ValueError, "deep"),
        ({"pool": "naive plan=false"}, ValueError, "naive plan=false"),
        ({"pool": "naive}"}, ValueError, "naive}"),
        ({"pool": 1.5}, TypeError, "pool"),
        ({"colour": "red"}, ValueError, "colour"),
        ({"argument_scope": "moon"}, ValueError, "unknown scope 'moon'"),
        ({"shared_libs": "a.so"}, TypeError, "list"),
        ({"report": "plan.doc"}, ValueError, r"\.json"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        devmem.compile(ANSWER, **options)


def test_options_reach_the_pipeline():
    assert "devmemPoolAlloc" in devmem.lower(CHAIN)
    assert "devmemPoolAlloc" not in devmem.lower(CHAIN, pool="none")
    assert not devmem.compile(CHAIN, plan=False).report.arenas
    with pytest.raises(devmem.CompileError, match="max-buffer-bytes"):
        devmem.compile(CHAIN, max_buffer_bytes="1KiB")


def test_stages():
    bufferized, pipeline, llvm = (
        devmem.lower(CHAIN, stage=stage) for stage in ("bufferized", "pipeline", "llvm")
    )
    assert "memref.alloc" in bufferized and "tensor<" not in bufferized
    assert "linalg.matmul" in pipeline and "memref.alloc(" not in pipeline
    assert "llvm.func @f" in llvm and "linalg" not in llvm
    with pytest.raises(ValueError, match="stage must be one of"):
        devmem.lower(CHAIN, stage="asm")


@pytest.mark.parametrize("target", ["openmp", "memref", "stock"])
def test_targets(target):
    assert devmem.compile(CHAIN, target).f(np.ones((64, 64), np.float32)) == 65


def test_report(tmp_path):
    report = devmem.compile(CHAIN, report=tmp_path / "plan.JSON").report
    (arena,) = report.arenas
    assert (arena["name"], arena["height"], len(arena["buffers"])) == ("f", 32768, 2)
    assert json.loads((tmp_path / "plan.JSON").read_text())["arenas"] == report.arenas
    assert "32,768 bytes" in repr(report)
    assert report._repr_html_().startswith("<iframe ")


@pytest.mark.parametrize("suffix", ["json", "csv", "html"])
def test_a_saved_report_is_the_pipelines_own(source, tmp_path, suffix):
    ir = (source / "test/Python/Inputs/functions.mlir").read_text() + CHAIN
    ours, theirs = tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix}"
    devmem.compile(ir, opt_level=0).report.save(ours)
    devmem.lower(ir, report=theirs)
    assert ours.read_text() == theirs.read_text()


def test_the_checker_stops_a_compilation():
    twice = "memref.dealloc %m : memref<f32>\n" * 2
    with pytest.raises(devmem.CompileError, match="<string>:3:1: error: double free"):
        devmem.compile(f"func.func @f() {{ %m = memref.alloc() : memref<f32>\n{twice} return }}")


def test_warnings():
    escaping = """memref.global "private" @kept : memref<memref<4xf32>> = uninitialized
        func.func @f() {
          %kept = memref.get_global @kept : memref<memref<4xf32>>
          %m = memref.alloc() : memref<4xf32>
          memref.store %m, %kept[] : memref<memref<4xf32>>
          return
        }"""
    with pytest.warns(devmem.CompileWarning, match="<string>:4:16: warning"):
        devmem.lower(escaping)


def test_functions_of_any_name():
    names = ["report", "a.b", "malloc_", "__init__"]
    module = devmem.compile("".join(ANSWER.replace("@f", f'@"{name}"') for name in names))
    assert list(module.functions) == names
    assert [module[name]() for name in names] == [42] * 4
    assert isinstance(module.report, devmem.Report)
    with pytest.raises(AttributeError, match="no public function 'g'; it has: report, a.b"):
        module.g()


def test_private_functions_are_hidden(module):
    assert "clear" not in module.functions
    assert repr(module.square) == "<devmem.Function square(x: memref<?x3xf32>) -> memref<?x3xf32>>"


def test_threads_compile_at_once():
    def compile_and_call(n):
        return devmem.compile(ANSWER.replace("42", str(n))).f()

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(compile_and_call, range(8))) == list(range(8))
