"""FakeCudaCounts of FakeCuda.h, for the tests and the benchmarks."""

import ctypes

NAMES = ("calls", "launches", "fills", "copies", "to_device", "to_host", "waits", "skipped", "peak")


class Counts(ctypes.Structure):
    _fields_ = [(name, ctypes.c_uint64) for name in NAMES]

    @property
    def others(self) -> int:
        return int(self.calls - self.launches - self.fills - self.copies)
