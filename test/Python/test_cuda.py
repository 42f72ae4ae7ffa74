"""On the fake driver, which runs queued work only when a wait forces it, and aborts on a race."""

import ctypes
import gc
import struct
from ctypes import byref, c_size_t, c_uint64, c_void_p

import numpy as np
import pytest
import tvm_ffi
from test_call import floats

import devmem
from devmem import _install

IR = """
func.func @square(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = arith.mulf %x, %x : tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @twice(%x: memref<?xf32>, %n: index) {
  %scratch = memref.alloc(%n) : memref<?xf32>
  linalg.copy ins(%x : memref<?xf32>) outs(%scratch : memref<?xf32>)
  linalg.add ins(%x, %scratch : memref<?xf32>, memref<?xf32>) outs(%x : memref<?xf32>)
  return
}
"""

TAKES_A_STREAM = """
func.func @fill(%stream: !devmem.stream, %x: memref<?xf32>, %value: f32) -> i64 {
  %device = arith.constant 0 : i32
  devmem.fill %x on %device scope(device) with %value stream(%stream) : memref<?xf32>
  %handle = devmem.stream.to_handle %stream
  return %handle : i64
}
"""


class Driver:
    def __init__(self):
        # Whoever opens libcuda.so.1 from now on gets this one.
        self.library = ctypes.CDLL(_install.LIB.resolve().parent / "test/fake-cuda/libcuda.so.1")
        self.library.fakeCudaGetCallCount.restype = c_uint64
        context = c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name, *arguments):
        assert getattr(self.library, name)(*arguments) == 0

    def count(self, name):
        return self.library.fakeCudaGetCallCount(name.encode())

    def queue_fill(self, tensor, value, stream):
        (bits,) = struct.unpack("I", struct.pack("f", value))
        address, count = c_void_p(tensor.data_ptr()), c_size_t(tensor.nbytes // 4)
        self.call("cuMemsetD32Async", address, bits, count, c_void_p(stream))

    def read(self, tensor):
        """Copies on the default stream, which waits for no other."""
        out = np.empty(tensor.shape, np.float32)
        addresses = map(c_void_p, (out.ctypes.data, tensor.data_ptr()))
        self.call("cuMemcpyAsync", *addresses, c_size_t(out.nbytes), None)
        self.call("cuStreamSynchronize", None)
        return out.tolist()


@pytest.fixture(scope="module")
def driver():
    return Driver()


@pytest.fixture
def stream(driver):
    handle = c_void_p()
    driver.call("cuStreamCreate", byref(handle), 1)  # Non-blocking.
    yield handle.value
    driver.call("cuStreamDestroy_v2", handle)


@pytest.fixture(scope="module")
def on_device(driver):
    return devmem.compile(IR, "cuda", argument_scope="device")


class Foreign:
    """Another framework's array, whose DLPack methods are all that devmem knows of it."""

    def __init__(self, tensor):
        self.tensor, self.__dlpack_device__ = tensor, tensor.__dlpack_device__

    def __dlpack__(self, *, stream=None, max_version=None):
        self.stream = stream
        return self.tensor.__dlpack__(stream=stream, max_version=max_version)


def test_host_arrays_are_staged(driver):
    launches = driver.count("cuLaunchKernel")
    y = devmem.compile(IR, "cuda").square(floats(4))
    assert (y.device, np.from_dlpack(y).tolist()) == ("cpu", [0, 1, 4, 9])
    assert driver.count("cuLaunchKernel") == launches + 1


def test_a_call_follows_the_callers_stream(driver, on_device, stream):
    x = devmem.empty(3, device="cuda")
    driver.queue_fill(x, 3, stream)
    y = on_device.square(x, stream=stream)
    assert (y.device, y.__dlpack_device__(), driver.read(y)) == ("cuda:0", (2, 0), [9, 9, 9])


def test_kernels_run_on_the_callers_stream(driver, on_device, stream, capfd):
    x = devmem.empty(3, device="cuda")
    driver.library.fakeCudaSet(b"TRACE", c_uint64(1))
    on_device.square(x, stream=stream)
    driver.library.fakeCudaSet(b"TRACE", c_uint64(0))
    before, _ = capfd.readouterr().err.split("cuLaunchKernel")
    # No other stream exists at the launch.
    assert before.count("cuStreamCreate") == before.count("cuStreamDestroy")


def test_a_producer_is_told_the_stream(driver, on_device, stream):
    x = Foreign(devmem.empty(2, device="cuda"))
    driver.queue_fill(x.tensor, 2, None)
    assert (driver.read(on_device.square(x)), x.stream) == ([4, 4], 1)
    on_device.square(x, stream=stream)
    assert x.stream == stream


def test_a_stream_argument_gets_the_callers(driver, stream):
    fill = devmem.compile(TAKES_A_STREAM, "cuda", argument_scope="device").fill
    x = devmem.empty(2, device="cuda")
    like_torch = type("Stream", (), {"cuda_stream": stream})()
    like_cuda_core = type("Stream", (), {"__cuda_stream__": lambda self: (0, stream)})()
    for value, given in enumerate([stream, like_torch, like_cuda_core]):
        assert fill(x, value, stream=given) == stream
        assert driver.read(x) == [value] * 2
    assert fill(x, 0) == 0
    with pytest.raises(TypeError, match="stream must be an integer"):
        fill(x, 0, stream="main")


def test_memory_is_not_reused_under_a_consumers_work(driver, on_device, stream):
    y = on_device.square(devmem.empty(64, device="cuda"), stream=stream)
    driver.queue_fill(y, 1, stream)
    address = y.data_ptr()
    del y
    blocks = [devmem.empty(64, device="cuda") for _ in range(8)]
    (again,) = [block for block in blocks if block.data_ptr() == address]
    driver.queue_fill(again, 5, None)
    driver.call("cuCtxSynchronize")
    assert driver.read(again) == [5] * 64


def test_devices_are_checked(driver, on_device):
    for x, found in [(floats(4), "cpu"), (devmem.empty(4, device="cuda:1"), "cuda:1")]:
        with pytest.raises(ValueError, match=f"argument 1 .* on cuda:0, but is on {found}"):
            on_device.square(x)
    with pytest.raises(ValueError, match="must be on cpu, but is on cuda:0; .* argument scope"):
        devmem.compile(IR).square(devmem.empty(4, device="cuda"))


def test_modules_on_two_devices(driver, on_device, stream):
    on_second = devmem.compile(IR, "cuda", argument_scope="device", device=1)
    for module, device in [(on_second, "cuda:1"), (on_device, "cuda:0")]:
        x = devmem.empty(2, device=device)
        assert module.square(x, stream=stream).device == device


def test_the_caller_brings_result_and_workspace(driver):
    ir = """func.func @cube(%x: tensor<4xf32>) -> tensor<4xf32> {
      %e = tensor.empty() : tensor<4xf32>
      %xx = linalg.mul ins(%x, %x : tensor<4xf32>, tensor<4xf32>)
                       outs(%e : tensor<4xf32>) -> tensor<4xf32>
      %y = arith.mulf %x, %xx : tensor<4xf32>
      return %y : tensor<4xf32>
    }"""
    module = devmem.compile(ir, "cuda", argument_scope="device", caller_workspace=True)
    size, alignment = module.cube_workspace_size()
    x, y = devmem.empty(4, device="cuda"), devmem.empty(4, device="cuda")
    driver.queue_fill(x, 2, None)
    module.cube(x, y, devmem.empty(size, "uint8", device="cuda", alignment=alignment))
    assert driver.read(y) == [8] * 4
    with pytest.raises(ValueError, match="argument 3 must be on cuda:0"):
        module.cube(x, y, devmem.empty(size, "uint8"))


def test_host_code_on_device_memory_is_refused(driver):
    ir = """func.func @dot(%x: memref<4xf32>, %out: memref<f32>) {
      linalg.dot ins(%x, %x : memref<4xf32>, memref<4xf32>) outs(%out : memref<f32>)
      return
    }"""
    with pytest.raises(devmem.CompileError, match="2:7: error: .* device memory from the host"):
        devmem.compile(ir, "cuda", argument_scope="device")
    x, out = floats(4), np.zeros((), np.float32)
    devmem.compile(ir, "cuda").dot(x, out)
    assert out == 14


def test_managed_memory(driver, on_device):
    x = devmem.empty(3, device="cuda", scope="managed")
    np.asarray(x)[:] = [1, 2, 3]
    on_device.twice(x, 3)
    assert (x.__dlpack_device__(), np.asarray(x).tolist()) == ((13, 0), [2, 4, 6])


def test_cuda_array_interface(driver):
    x = devmem.empty((2, 3), "int16", device="cuda")
    assert x.__cuda_array_interface__ == {
        "version": 3,
        "shape": (2, 3),
        "typestr": "<i2",
        "data": (x.data_ptr(), False),
        "strides": None,
        "stream": None,
    }
    with pytest.raises(ValueError, match="stream 0 is not allowed"):
        x.__dlpack__(stream=0)


def test_failures_leak_nothing(driver, on_device, stream):
    pool, x = devmem.Pool.default("cuda"), devmem.empty(2, device="cuda")
    gc.collect()
    used = pool.stats().used
    with pytest.raises(MemoryError, match="<string>:7:14"):
        on_device.twice(x, 2**40, stream=stream)
    driver.library.fakeCudaFailCall(b"cuLaunchKernel", c_uint64(1), 1)
    with pytest.raises(RuntimeError, match="cuLaunchKernel"):
        on_device.square(x, stream=stream)
    assert pool.stats().used == used
    driver.queue_fill(x, 2, stream)
    on_device.twice(x, 2, stream=stream)
    assert driver.read(x) == [4, 4]


def test_tvm_ffi_honours_the_environments_stream(driver, stream, tmp_path):
    module = devmem.compile(IR + TAKES_A_STREAM, "cuda", argument_scope="device")
    module.export(tmp_path / "cuda.so")
    loaded = tvm_ffi.load_module(str(tmp_path / "cuda.so"))
    x = devmem.empty(2, device="cuda")
    argument = tvm_ffi.from_dlpack(x)
    with tvm_ffi.use_raw_stream(tvm_ffi.device("cuda:0"), stream):
        assert loaded.fill(argument, 1.0) == stream
        driver.queue_fill(x, 3, stream)
        loaded.twice(argument, 2)
    assert driver.read(x) == [6, 6]
    assert loaded.fill(argument, 1.0) == 0


def test_strided_host_arrays():
    view = "memref<?xf32, strided<[?], offset: ?>>"
    ir = f"""func.func @double(%x: {view}, %y: {view}) {{
      linalg.add ins(%x, %x : {view}, {view}) outs(%x : {view})
      linalg.add ins(%x, %y : {view}, {view}) outs(%y : {view})
      return
    }}"""
    array = np.arange(6, dtype=np.float32)
    devmem.compile(ir, "cuda").double(array[::2], array[::-2])
    assert array.tolist() == [0, 9, 4, 7, 8, 5]
