"""The fake driver, which runs queued work only when a wait forces it, and aborts on a race."""

import contextlib
import ctypes
import struct
import sys
from ctypes import byref, c_size_t, c_uint64, c_void_p
from pathlib import Path

import numpy as np

from devmem import _install

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "fake-cuda"))
from fake_cuda_counts import Counts


class Driver:
    def __init__(self):
        # Whoever opens libcuda.so.1 from now on gets this one.
        self.folder = _install.LIB.resolve().parent / "test/fake-cuda"
        self.library = ctypes.CDLL(self.folder / "libcuda.so.1")
        self.library.fakeCudaGetCallCount.restype = c_uint64
        self.library.fakeCudaGetCounts.restype = Counts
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

    def measure(self, work):
        """Counts what `work` asks of the driver once it has run twice."""
        for _ in range(2):
            work()
        self.library.fakeCudaReset()
        work()
        return self.library.fakeCudaGetCounts()

    def create_stream(self):
        handle = c_void_p()
        self.call("cuStreamCreate", byref(handle), 1)  # Non-blocking.
        return handle.value

    @contextlib.contextmanager
    def capture(self, stream):
        """Gives a handle that is an executable graph after the block."""
        graph, executable = c_void_p(), c_void_p()
        self.call("cuStreamBeginCapture_v2", c_void_p(stream), 0)
        try:
            yield executable
        finally:
            status = self.library.cuStreamEndCapture(c_void_p(stream), byref(graph))
        assert status == 0
        self.call("cuGraphInstantiateWithFlags", byref(executable), graph, c_uint64(0))
        self.call("cuGraphDestroy", graph)
