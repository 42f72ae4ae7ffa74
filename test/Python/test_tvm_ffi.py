import shutil
import subprocess

import numpy as np
import pytest
import tvm_ffi
from test_call import VIEWS, floats

import devmem


@pytest.fixture(scope="module")
def library(module, tmp_path_factory):
    path = tmp_path_factory.mktemp("a, b") / "functions.so"
    module.export(path)
    return path


@pytest.fixture(scope="module")
def loaded(library):
    return tvm_ffi.load_module(str(library))


def test_calls(loaded):
    x, out = floats(3), floats(3)
    assert loaded.add(x, tvm_ffi.from_dlpack(x), out) is None
    assert out.tolist() == [0, 2, 4]
    np.testing.assert_array_equal(np.from_dlpack(loaded.square(floats(2, 3))), floats(2, 3) ** 2)
    values = [-3, 1.5, True, 9, -7, 0.1]
    assert list(loaded.scalars(*values)) == values


def test_errors_are_exceptions(loaded):
    with pytest.raises(TypeError, match=r"add\(\) takes 3 arguments, but got 1"):
        loaded.add(floats(3))
    with pytest.raises(TypeError, match=r"argument 1 \('x'\) .* has the dtype float64"):
        loaded.square(np.zeros((1, 3)))
    with pytest.raises(TypeError, match="argument 1"):
        loaded.square("text")
    with pytest.raises(ValueError, match="argument 2 .* must have the size 3"):
        loaded.add(floats(3), floats(2), floats(3))
    with pytest.raises(ValueError, match="x must be positive"):
        loaded.positive(0)
    with pytest.raises(MemoryError, match=r"functions\.mlir"):
        loaded.total(8, 2**55)
    assert np.from_dlpack(loaded.total(2, 2)).tolist() == [2, 2]


def test_it_needs_neither_the_package_nor_mlir(library, python):
    dynamic = subprocess.run(["readelf", "-d", library], capture_output=True, text=True).stdout
    needed = [line for line in dynamic.splitlines() if "(NEEDED)" in line]
    assert needed and not any(name in line for line in needed for name in ("jit", "MLIR", "LLVM"))
    output = python(f"""if True:
        import numpy, tvm_ffi
        print(numpy.from_dlpack(tvm_ffi.load_module({str(library)!r}).total(2, 2)))""")
    assert output == "[2. 2.]\n"


def test_many_libraries_share_one_pool(library, tmp_path):
    pool = devmem.Pool.default("openmp:host")
    for i in range(32):
        total = tvm_ffi.load_module(shutil.copy(library, f"{tmp_path}/{i}.so")).total
        allocations = pool.stats().allocations
        assert np.from_dlpack(total(2, 2)).tolist() == [2, 2]
        assert pool.stats().allocations > allocations


def test_constants_and_views(tmp_path):
    devmem.compile(VIEWS, ownership="explicit").export(tmp_path / "views.so")
    loaded = tvm_ffi.load_module(str(tmp_path / "views.so"))
    assert np.from_dlpack(loaded.lookup()).tolist() == list(range(300))
    pool = devmem.Pool()
    x = pool.empty(4)
    np.from_dlpack(x)[:] = floats(4)
    tail = loaded.tail(x)
    del x
    assert (pool.stats().used, np.from_dlpack(tail).tolist()) == (64, [2, 3])
    del tail
    assert pool.stats().used == 0


def test_export_errors(module, tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError, match="no folder"):
        module.export(tmp_path / "absent" / "a.so")
    monkeypatch.setenv("CXX", "absent-compiler")
    with pytest.raises(RuntimeError, match="absent-compiler"):
        module.export(tmp_path / "a.so")
    assert not list(tmp_path.iterdir())


def test_tvm_ffi_tensors_as_arguments(module):
    x = floats(2, 3)
    y = tvm_ffi.from_dlpack(module.square(tvm_ffi.from_dlpack(x)))
    np.testing.assert_array_equal(np.from_dlpack(y), x**2)
