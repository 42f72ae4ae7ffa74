"""Calls on CUDA, with streams and with arrays of other frameworks."""

import gc
from ctypes import c_uint64

import numpy as np
import pytest
import tvm_ffi
from test_call import floats

import devmem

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
    x = devmem.empty(64, device="cuda")
    y = on_device.square(x, stream=stream)
    driver.queue_fill(y, 1, stream)
    address, waits = y.data_ptr(), driver.count("cuCtxSynchronize")
    del y
    blocks = [devmem.empty(64, device="cuda") for _ in range(8)]
    for block in blocks:
        driver.queue_fill(block, 5, None)
    assert address not in [block.data_ptr() for block in blocks]
    assert driver.count("cuCtxSynchronize") == waits
    # The stream itself may have it at once.
    assert on_device.square(x, stream=stream).data_ptr() == address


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


def test_an_op_that_cannot_be_a_kernel_says_why(driver):
    ir = """func.func @f(%x: memref<4xi32>) {
      linalg.map ins(%x : memref<4xi32>) outs(%x : memref<4xi32>) (%a: i32, %old: i32) {
        %power = math.ipowi %a, %a : i32
        linalg.yield %power : i32
      }
      return
    }"""
    with pytest.raises(devmem.CompileError, match="2:7: error: .* because it holds 'math.ipowi'"):
        devmem.compile(ir, "cuda", argument_scope="device")
    x = np.arange(4, dtype=np.int32)
    devmem.compile(ir, "cuda").f(x)
    assert x.tolist() == [1, 1, 4, 27]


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


def test_a_reversed_array_below_its_pointer(driver):
    view = "memref<?xf32, strided<[?]>>"
    ir = f"""func.func @f(%x: {view}, %y: {view}) {{
      linalg.add ins(%x, %y : {view}, {view}) outs(%y : {view})
      return
    }}"""
    array = np.arange(6, dtype=np.float32)
    devmem.compile(ir, "cuda").f(array[4::-2], array[::-2])
    assert array.tolist() == [0, 1, 2, 5, 4, 9]


def test_arrays_go_to_the_device_and_back(driver):
    array = np.arange(12, dtype=np.int16).reshape(3, 4)[::-1, ::2]
    tensor = devmem.to_device(array)
    assert (tensor.device, tensor.dtype) == ("cuda:0", "int16")
    assert (
        tensor.numpy().tolist() == np.from_dlpack(tensor, device="cpu").tolist() == array.tolist()
    )
    with pytest.raises(BufferError, match="without a copy"):
        tensor.__dlpack__(dl_device=(1, 0), copy=False)
    with pytest.raises(ValueError, match="must be on the host"):
        devmem.to_device(tensor)


def test_a_returned_gpu_alloc_is_the_callers(driver):
    ir = """func.func @f() -> memref<4xf32> {
      %one = arith.constant 1.0 : f32
      %a = gpu.alloc () : memref<4xf32>
      gpu.memset %a, %one : memref<4xf32>, f32
      return %a : memref<4xf32>
    }"""
    gc.collect()
    used = devmem.Pool.default("cuda").stats().used
    assert devmem.compile(ir, "cuda").f().numpy().tolist() == [1] * 4
    assert devmem.Pool.default("cuda").stats().used == used


def test_only_arguments_of_kernels_are_tied_to_their_device(driver):
    ir = """func.func @f(%x: memref<4xf32>, %far: memref<4xf32>) {
      %d0 = arith.constant 0 : i32
      %d1 = arith.constant 1 : i32
      linalg.add ins(%x, %x : memref<4xf32>, memref<4xf32>) outs(%x : memref<4xf32>)
      devmem.copy %x on %d0 scope(device) to %far on %d1 scope(device)
          : memref<4xf32> to memref<4xf32>
      return
    }"""
    module = devmem.compile(ir, "cuda", argument_scope="device")
    x, far = devmem.empty(4, device="cuda:0"), devmem.empty(4, device="cuda:1")
    driver.queue_fill(x, 3, None)
    module.f(x, far)
    assert far.numpy().tolist() == [6] * 4
    with pytest.raises(ValueError, match="argument 1 .* must be on cuda:0"):
        module.f(far, far)


def test_a_managed_array_gives_its_producers_stream(driver, on_device, stream):
    x = devmem.empty(4, device="cuda", scope="managed")
    array = tvm_ffi.core.DLTensorTestWrapper(tvm_ffi.from_dlpack(x))
    with tvm_ffi.use_raw_stream(tvm_ffi.device("cuda:0"), stream):
        driver.queue_fill(x, 3, stream)
        assert on_device.square(array).numpy().tolist() == [9] * 4


def test_the_chip(driver):
    ir = """module attributes {gpu.container_module} {
      gpu.module @k { gpu.func @g() kernel {
        nvvm.cp.async.commit.group
        gpu.return
      } }
      func.func @f() {
        %c1 = arith.constant 1 : index
        gpu.launch_func @k::@g blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        return
      }
    }"""
    assert ".target sm_80" in devmem.lower(ir, "cuda", stage="llvm")
    assert ".target sm_90" in devmem.lower(ir, "cuda", stage="llvm", chip="sm_90")
    with pytest.raises(devmem.CompileError, match="cannot compile the kernels for sm_70"):
        devmem.compile(ir, "cuda", chip="sm_70")
    with pytest.raises(devmem.CompileError, match="no chip 'sm_1'"):
        devmem.compile(ir, "cuda", chip="sm_1")
    with pytest.raises(devmem.CompileError, match="only for the target 'cuda'"):
        devmem.compile(IR, chip="sm_80")


def test_a_host_call_does_not_open_the_driver(python, driver):
    code = f"""if True:
        import devmem, numpy
        devmem.compile({IR!r}).twice(numpy.ones(4, "f4"), 4)
        print("libcuda" in open("/proc/self/maps").read())"""
    folder = driver.folder / "unversioned"
    assert python(code, LD_LIBRARY_PATH=str(folder)) == "False\n"
