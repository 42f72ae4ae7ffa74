"""Compares the driver calls that an LLVM IR file declares with those of CudaDriver.def."""

import re
import subprocess
import sys
from pathlib import Path

FUNCTION = re.compile(r"^declare (.*) @(cu[A-Z]\w+)\((.*)\)", re.M)
TYPE = re.compile(r"\b(?:ptr|i\d+)\b")
# The C ABI passes these alike: a device address as a pointer, a small integer widened.
SLOTS = {"ptr": "i64", "i8": "i32", "i16": "i32"}

PROGRAM = """
#include "CudaDriver.h"
using namespace devmem::cuda;
#define DEVMEM_CUDA_CALL(member, symbol, parameters) \\
  extern "C" Status symbol parameters; auto *member = symbol;
#include "CudaDriver.def"
"""


def read_signatures(ir):
    return {
        name: [SLOTS.get(part, part) for part in TYPE.findall(f"{result} {args}")]
        for result, name, args in FUNCTION.findall(ir)
    }


clang = ["clang", "-xc++", "-std=c++17", "-", "-S", "-emit-llvm", "-o", "-", "-I", sys.argv[2]]
theirs = read_signatures(subprocess.check_output(clang, input=PROGRAM, text=True))
for name, signature in read_signatures(Path(sys.argv[1]).read_text()).items():
    if signature != theirs[name]:
        sys.exit(f"{name} is {signature}, but CudaDriver.def has {theirs[name]}")
    print(name, "matches")
