"""Usage: offload.py PLACED.mlir EXECUTABLE [LINK-ARGUMENT...]

Builds a module whose memory is placed for the host, and again for libomptarget's x86-64 device.
"""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
LOWERING = [
    "--convert-linalg-to-loops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]


def call(*command, text=None):
    return subprocess.check_output(command, input=text, text=True)


def translate(module, path):
    call("mlir-translate", "--mlir-to-llvmir", "-o", path, text=module)


source, program, *link = sys.argv[1:]
triple = call("llvm-config", "--host-target").strip()
host = call("mlir-opt", source, "--mlir-print-debuginfo", *LOWERING)
host = host.replace("attributes {", f'attributes {{llvm.target_triple = "{triple}", ', 1)
translate(host, f"{program}.host.ll")
call("llvm-as", f"{program}.host.ll", "-o", f"{program}.host.bc")
for_device = f'omp.is_target_device = true, omp.host_ir_filepath = "{program}.host.bc"'
translate(host.replace("omp.is_target_device = false", for_device), f"{program}.device.ll")

# The device needs only the kernels, and what they call.
kept = "--internalize-public-api-list=__omp_offloading_*"
call("opt", "-passes=internalize,globaldce", kept, f"{program}.device.ll", "-o", f"{program}.bc")

clang = ["clang", "-Wno-override-module", "-fPIC"]
call(*clang, "-c", f"{program}.bc", "-o", f"{program}.device.o")
image = f"--image=file={program}.device.o,triple={triple},arch=generic,kind=openmp"
call("llvm-offload-binary", image, "-o", f"{program}.image")
embedding = ["-Xclang", f"-fembed-offload-object={program}.image"]
call(*clang, "-c", *embedding, f"{program}.host.ll", "-o", f"{program}.o")
call(*clang, "-c", ROOT / "examples/flang/device-rtl.c", "-o", f"{program}.rtl.o")
offloading = ["-fopenmp", f"-fopenmp-targets={triple}", "-Xoffload-linker", f"{program}.rtl.o"]
call(*clang, *offloading, f"{program}.o", *link, "-o", program)
