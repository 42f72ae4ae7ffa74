"""Compile MLIR with planned and pooled memory, call it, and share arrays with no copy."""

from ._compiler import CompileWarning, Module, compile, lower
from ._memory import Pool, PoolStats, empty, to_device
from ._native import CompileError, Function, Storage, Tensor
from ._native import version as __version__
from ._packing import Buffer, Plan, Report, pack

__all__ = [
    "Buffer",
    "CompileError",
    "CompileWarning",
    "Function",
    "Module",
    "Plan",
    "Pool",
    "PoolStats",
    "Report",
    "Storage",
    "Tensor",
    "__version__",
    "compile",
    "empty",
    "lower",
    "pack",
    "to_device",
]
