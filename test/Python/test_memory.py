import ctypes
import gc
import subprocess
import threading

import numpy as np
import pytest

import devmem
from devmem import _install


class DLTensor(ctypes.Structure):
    _fields_ = [
        ("data", ctypes.c_size_t),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint32),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    ]


class Versioned(ctypes.Structure):
    _fields_ = [
        ("version", ctypes.c_uint32 * 2),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.CFUNCTYPE(None, ctypes.c_void_p)),
        ("flags", ctypes.c_uint64),
        ("tensor", DLTensor),
    ]


def python_api(name, result):
    return ctypes.PYFUNCTYPE(result, ctypes.py_object, ctypes.c_char_p)((name, ctypes.pythonapi))


def peek(capsule):
    """What a capsule holds, valid while it lives."""
    address = python_api("PyCapsule_GetPointer", ctypes.c_size_t)(capsule, b"dltensor_versioned")
    return Versioned.from_address(address)


class Producer:
    def __init__(self, capsule):
        self.__dlpack__ = lambda **keywords: capsule


def test_empty_is_host_memory():
    tensor = devmem.empty((2, 3), "float32")
    assert tensor.__dlpack_device__() == (1, 0)
    assert (tensor.shape, tensor.ndim, tensor.nbytes, tensor.readonly) == ((2, 3), 2, 24, False)
    np.from_dlpack(tensor)[:] = 5
    assert ctypes.c_float.from_address(tensor.data_ptr() + 20).value == 5
    assert np.asarray(tensor).ctypes.data == tensor.data_ptr() != np.array(tensor).ctypes.data
    assert not hasattr(tensor, "__cuda_array_interface__")
    assert repr(tensor) == "devmem.Tensor(shape=(2, 3), dtype='float32', device='cpu')"


def test_shapes_and_dtypes():
    assert devmem.empty(3, np.int16).dtype == devmem.empty([3], np.dtype("i2")).dtype == "int16"
    assert devmem.empty(np.array([2, 1]), bool).shape == (2, 1)
    assert devmem.empty(()).nbytes == 4
    assert devmem.empty((4, 0)).data_ptr() == 0
    assert devmem.empty(1, alignment=4096).data_ptr() % 4096 == 0


@pytest.mark.parametrize(
    "arguments, keywords, error",
    [
        ([(-1,)], {}, ValueError),
        ([(2**40, 2**40)], {}, ValueError),
        ([(2**64,)], {}, ValueError),
        ([(2**55,)], {}, MemoryError),
        ([(1.0,)], {}, TypeError),
        ([None], {}, TypeError),
        ([1, "float"], {}, ValueError),
        ([1, None], {}, TypeError),
        ([1, np.dtype(">f4")], {}, TypeError),
        ([1], {"device": "tpu"}, ValueError),
        ([1], {"device": "openmp:99"}, ValueError),
        ([1], {"scope": "shared"}, ValueError),
        ([1], {"alignment": 48}, ValueError),
        ([1], {"alignment": -64}, ValueError),
    ],
)
def test_bad_arguments(arguments, keywords, error):
    with pytest.raises(error):
        devmem.empty(*arguments, **keywords)


def test_pool_life():
    with devmem.Pool(limit="1MiB") as pool:
        storage = pool.allocate(1000)
        stats = pool.stats()
        assert (stats.used, stats.allocations, stats.vendor_allocations) == (1024, 1, 1)
        with pytest.raises(MemoryError, match="limit"):
            pool.allocate("1 MiB")
        del storage
        assert pool.stats().used == 0 < pool.stats().reserved
        pool.trim_to(0)
        assert (pool.stats().reserved, pool.stats().peak_used) == (0, 1024)
        pool.reset_peaks()
        assert pool.stats().peak_used == 0
        survivor = pool.empty(4, "int32")
    np.from_dlpack(survivor)[:] = 1
    assert pool.closed
    with pytest.raises(ValueError, match="closed"):
        pool.allocate(1)


@pytest.mark.parametrize(
    "text, count",
    [("1KB", 1000), (" 1.5\u2009kib ", 1536), ("2k", 2048), ("64.5 B", 64), ("\uff16\uff14", 64)],
)
def test_sizes_as_text(text, count):
    with pytest.raises(MemoryError, match=f"max_allocation = {count}\\b"):
        devmem.Pool(max_allocation=text).allocate(count + 1)


def test_pool_settings():
    assert devmem.Pool(initial="1.5MB").stats().reserved >= 1_500_000
    for settings in ({"limit": 0}, {"max_allocation": 64}):
        with pytest.raises(MemoryError):
            devmem.Pool(**settings).allocate(65)
    pool = devmem.Pool(zero_fill=True)
    np.from_dlpack(pool.empty(8))[:] = 1
    assert not np.from_dlpack(pool.empty(8)).any()
    for settings, error in [
        ({"limit": -1}, ValueError),
        ({"limit": "lots"}, ValueError),
        ({"limit": 1e9}, TypeError),
        ({"kind": "deep"}, ValueError),
    ]:
        with pytest.raises(error, match=next(iter(settings))):
            devmem.Pool(**settings)


def test_native_code_shares_a_pool():
    runtime = ctypes.CDLL(str(_install.LIB / "libdevmem_runtime.so"))
    pool, pointer = devmem.Pool(), ctypes.c_void_p()
    handle, size = ctypes.c_void_p(pool.address), ctypes.c_size_t
    assert runtime.devmemPoolAlloc(handle, size(64), size(0), None, ctypes.byref(pointer)) == 0
    assert pool.stats().used == 64
    assert runtime.devmemPoolFree(handle, pointer, None) == 0
    assert devmem.Pool.default().address == devmem.Pool.default("cpu").address != pool.address


def test_views_are_checked():
    storage = devmem.Pool().allocate(64)
    assert storage.view((2, 2), "int64", offset=32).data_ptr() == storage.data_ptr() + 32
    for offset, message in [(40, "within"), (-8, "within"), (4, "aligned")]:
        with pytest.raises(ValueError, match=message):
            storage.view((2, 2), "int64", offset)


def test_openmp_device_memory():
    tensor = devmem.empty(4, device="openmp:1")
    assert (tensor.device, tensor.__dlpack_device__()) == ("openmp:1", (12, 1))
    with pytest.raises(TypeError, match="NumPy cannot read"):
        np.asarray(tensor)
    with pytest.raises(BufferError):
        tensor.__dlpack__(dl_device=(1, 0))


def test_another_packages_libgomp_hides_no_device(python):
    libgomp = subprocess.check_output(["gcc", "-print-file-name=libgomp.so.1"], text=True).strip()
    code = f"""if True:
        import ctypes, devmem
        ctypes.CDLL({libgomp!r}, ctypes.RTLD_GLOBAL)
        print(devmem.empty(1, device="openmp:1").device)"""
    assert python(code) == "openmp:1\n"


def test_dlpack_keywords():
    tensor = devmem.empty((2, 2), "int32")
    np.from_dlpack(tensor)[:] = [[1, 2], [3, 4]]
    assert '"dltensor"' in repr(tensor.__dlpack__())
    assert '"dltensor"' in repr(tensor.__dlpack__(max_version=(0, 8)))
    same = tensor.__dlpack__(max_version=(2, 0), dl_device=(1, 0), copy=False)
    assert (peek(same).version[0], peek(same).flags) == (1, 0)
    assert peek(same).tensor.data == tensor.data_ptr()
    copy = tensor.__dlpack__(max_version=(1, 0), copy=True)
    assert peek(copy).flags == 2 and peek(copy).tensor.data != tensor.data_ptr()
    assert np.from_dlpack(Producer(copy)).tolist() == [[1, 2], [3, 4]]
    with pytest.raises(ValueError, match="stream"):
        tensor.__dlpack__(stream=1)
    with pytest.raises(BufferError):
        tensor.__dlpack__(dl_device=(2, 0))


def test_a_consumer_that_ignores_byte_offset():
    storage = devmem.Pool().allocate(512)
    np.from_dlpack(storage.view(128, "int32"))[:] = range(128)
    capsule = storage.view(4, "int32", offset=256).__dlpack__(max_version=(1, 0))
    assert list((ctypes.c_int32 * 4).from_address(peek(capsule).tensor.data)) == [64, 65, 66, 67]


def test_a_producer_that_uses_byte_offset(module):
    capsule = np.arange(128, dtype=np.float32).__dlpack__(max_version=(1, 0))
    peek(capsule).tensor.byte_offset = 256
    peek(capsule).tensor.shape[0] = 2
    out = np.zeros(2, np.float32)
    module.add(Producer(capsule), out, out)
    assert out.tolist() == [64, 65]
    with pytest.raises(TypeError, match="no unused DLPack capsule"):
        module.add(Producer(capsule), out, out)


def test_a_producer_of_another_major_version(module):
    pool = devmem.Pool()
    capsule = pool.empty((1, 3)).__dlpack__(max_version=(1, 0))
    peek(capsule).version[0] = 2
    with pytest.raises(ValueError, match="DLPack version 2"):
        module.square(Producer(capsule))
    assert pool.stats().used == 0


def test_data_outlives_storage_and_pool():
    pool = devmem.Pool(kind="naive")
    storage = pool.allocate("4MiB")
    np.from_dlpack(storage.view(2**20, "int32"))[:] = 9
    capsule = storage.view(2**19, "int32", offset=2**21).__dlpack__(max_version=(1, 0))
    del pool, storage
    gc.collect()
    assert (np.from_dlpack(Producer(capsule)) == 9).all()


def test_exports_that_are_never_consumed():
    pool = devmem.Pool()
    versions = [None, None, (1, 0), (1, 0)]
    capsules = [pool.empty(16).__dlpack__(max_version=versions[i % 4]) for i in range(1000)]
    arrays = [np.from_dlpack(Producer(capsule)) for capsule in capsules[::2]]
    assert pool.stats().used == 1000 * 64
    del capsules
    assert pool.stats().used == 500 * 64
    del arrays
    assert pool.stats().used == 0


USED = b"used_dltensor_versioned"


def test_a_deleter_on_another_thread_without_the_gil():
    pool = devmem.Pool()
    capsule = pool.empty(16).__dlpack__(max_version=(1, 0))
    managed = peek(capsule)
    python_api("PyCapsule_SetName", ctypes.c_int)(capsule, USED)
    thread = threading.Thread(target=managed.deleter, args=(ctypes.addressof(managed),))
    thread.start()
    thread.join()
    assert pool.stats().used == 0


def test_a_quiet_exit_with_everything_alive(python):
    python("""if True:
        import ctypes, numpy, devmem
        pool = devmem.Pool("openmp:host")
        module = devmem.compile(
            "func.func @f(%x: memref<2xf64>) -> memref<2xf64> { return %x : memref<2xf64> }",
            ownership="explicit",
        )
        kept = [pool, module, numpy.from_dlpack(pool.empty(4)), module.f(numpy.ones(2))]
        kept += [kept, pool.empty(4).__dlpack__()]
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(pool.empty(1)))
    """)


HOST_CALL = '''
import ctypes, gc, numpy, devmem

def loaded():
    return [line.split()[-1] for line in open("/proc/self/maps") if "libomptarget" in line]

IR = """func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = arith.mulf %x, %x : tensor<?xf32>
  %z = tensor.concat dim(0) %y, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %z : tensor<?xf32>
}"""
x = numpy.full(4, 3, "f4")
'''


def test_pooled_host_memory_opens_no_openmp_runtime(python):
    code = """
assert numpy.from_dlpack(devmem.compile(IR).f(x))[7] == 9
assert devmem.Pool.default("openmp:host").stats().allocations > 0
devmem.Pool("openmp:host").allocate(8)
print(loaded())"""
    assert python(HOST_CALL + code) == "[]\n"


def test_raw_host_memory_starts_no_device(python):
    code = """
module = devmem.compile(IR, pool="none", device=-1, argument_scope="device")
result = module.f(x)
print(result.device, ctypes.CDLL(loaded()[0]).omp_get_num_devices())
print(devmem.empty(1, device="openmp:0").device)
print(numpy.from_dlpack(result)[7])
del result
gc.collect()"""
    assert python(HOST_CALL + code) == "cpu 0\nopenmp:0\n9.0\n"
