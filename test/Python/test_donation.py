import sys
from random import Random

import numpy as np
import pytest
import tvm_ffi
from test_call import floats

import devmem

pytestmark = pytest.mark.filterwarnings("error")

IR = """
func.func @step(%w: tensor<?xf32> {tf.aliasing_output = 1 : i32}, %g: tensor<?xf32>)
    -> (tensor<?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %w, %c0 : tensor<?xf32>
  %empty = tensor.empty(%n) : tensor<?xf32>
  %new = linalg.sub ins(%w, %g : tensor<?xf32>, tensor<?xf32>)
                    outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  return %w, %new : tensor<?xf32>, tensor<?xf32>
}
func.func @put(%cache: tensor<4xf32> {devmem.donated_to = 0 : i64}, %v: f32, %at: index)
    -> tensor<4xf32> {
  %new = tensor.insert %v into %cache[%at] : tensor<4xf32>
  return %new : tensor<4xf32>
}
func.func @undonated(%cache: tensor<4xf32>, %v: f32, %at: index) -> tensor<4xf32> {
  %new = tensor.insert %v into %cache[%at] : tensor<4xf32>
  return %new : tensor<4xf32>
}
func.func @assign(%from: memref<?xf32>, %x: memref<?xf32> {devmem.donated_to = 0 : i64},
    %other: memref<?xf32, strided<[?], offset: ?>>) -> memref<?xf32> {
  return %from : memref<?xf32>
}
"""


@pytest.fixture(scope="module", params=["openmp", "memref", "cuda"])
def donating(request):
    if request.param == "cuda":
        request.getfixturevalue("driver")
    return devmem.compile(IR, request.param)


def test_the_caller_gets_its_own_array(donating):
    w = floats(3)
    references = sys.getrefcount(w)
    old, new = donating.step(w, np.ones(3, np.float32))
    assert new is w and w.tolist() == [-1, 0, 1]
    assert np.from_dlpack(old).tolist() == [0, 1, 2]
    del new
    assert sys.getrefcount(w) == references
    empty = floats(0)
    assert donating.assign(empty, empty, empty) is empty


def test_only_a_donated_tensor_is_written(donating):
    cache = floats(4)
    assert np.from_dlpack(donating.undonated(cache, 9, 1)).tolist() == [0, 9, 2, 3]
    assert donating.put(at=2, v=7, cache=cache) is cache
    assert cache.tolist() == [0, 1, 7, 3]


def test_overlap_is_refused(donating):
    a = floats(12)
    for source, other, culprit in [(a[1:5], a[:1], "from"), (a[:4], a[11::-4], "other")]:
        with pytest.raises(ValueError, match=rf"2 \('x'\) is donated, but overlaps .*'{culprit}'"):
            donating.assign(source, a[4:8], other)
    assert a.tolist() == list(range(12))
    # Neighbours do not overlap, and the others may overlap each other.
    donating.assign(a[:4], a[4:8], a[3::-1])
    assert a[4:8].tolist() == [0, 1, 2, 3]


def test_read_only_is_refused(donating):
    x = floats(2)
    x.flags.writeable = False
    with pytest.raises(ValueError, match=r"2 \('x'\) is read-only, so it cannot be donated"):
        donating.assign(floats(2), x, floats(0))


def test_another_shape_is_refused(donating):
    x = np.ones(2, np.float32)
    with pytest.raises(ValueError, match="result 0 of 'assign' does not fit .* dimension 0"):
        donating.assign(floats(3), x, floats(0))
    assert x.tolist() == [1, 1]


def test_a_callers_workspace():
    module = devmem.compile(IR, "memref", caller_workspace=True)
    size, _ = module.step_workspace_size(3, 3, 3)
    w, old = floats(3), floats(3) * 0
    assert module.step(w, np.ones(3, np.float32), old, devmem.empty(size, "int8")) is w
    assert (old.tolist(), w.tolist()) == ([0, 1, 2], [-1, 0, 1])


def test_stock_returns_a_new_array():
    w = floats(3)
    _, new = devmem.compile(IR, "stock").step(w, np.ones(3, np.float32))
    assert np.from_dlpack(new).tolist() == [-1, 0, 1]
    assert new.data_ptr() != w.ctypes.data


def test_tvm_ffi(tmp_path):
    devmem.compile(IR).export(tmp_path / "donating.so")
    loaded = tvm_ffi.load_module(str(tmp_path / "donating.so"))
    array = floats(4)
    cache = tvm_ffi.from_dlpack(array)
    assert loaded.put(cache, 7.0, 2).same_as(cache)
    assert loaded.step(cache, np.ones(4, np.float32))[1].same_as(cache)
    assert array.tolist() == [-1, 0, 6, 2]
    with pytest.raises(ValueError, match="is donated, but overlaps"):
        loaded.step(cache, cache)


def write_random_function(name, rng):
    """Gives the text, the results as weights of the four arguments, and each result's donor."""
    kind = "memref<?xf32>"
    values, body = {f"%a{i}": np.eye(4)[i] for i in range(4)}, ""
    for i in range(3):
        x, y = rng.choices(list(values), k=2)
        if rng.random() < 0.5:
            body += f"%v{i} = memref.alloc(%n) : {kind}\n"
            body += f"linalg.add ins({x}, {y} : {kind}, {kind}) outs(%v{i} : {kind})\n"
            values[f"%v{i}"] = values[x] + values[y]
        else:
            body += f"%v{i} = arith.select %yes, {x}, {y} : {kind}\n"
            values[f"%v{i}"] = values[x]
    results = rng.choices(list(values), k=4)
    count = rng.randint(1, 4)
    donors = dict(zip(rng.sample(range(4), count), rng.sample(range(4), count), strict=True))
    marks = {argument: f"{{devmem.donated_to = {n} : i64}}" for n, argument in donors.items()}
    arguments = ", ".join(f"%a{i}: {kind} {marks.get(i, '')}" for i in range(4))
    kinds = ", ".join([kind] * 4)
    text = f"""func.func @{name}({arguments}, %n: index, %yes: i1) -> ({kinds}) {{
      {body} return {", ".join(results)} : {kinds} }}"""
    return text, [values[result] for result in results], donors


def test_random_returns():
    cases = {f"f{seed}": write_random_function(f"f{seed}", Random(seed)) for seed in range(60)}
    module = devmem.compile("\n".join(text for text, _, _ in cases.values()), opt_level=0)
    for name, (text, expected, donors) in cases.items():
        arguments = list(np.eye(4, dtype=np.float32))
        results = module[name](*arguments, 4, True)
        np.testing.assert_array_equal([np.from_dlpack(r) for r in results], expected, text)
        assert all(results[n] is arguments[argument] for n, argument in donors.items())
