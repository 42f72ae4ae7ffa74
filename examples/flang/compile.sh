#!/usr/bin/env bash
# Usage: compile.sh SOURCE.f90 EXECUTABLE [DEVMEM-OPT-FLAG...]
#
# Compiles Fortran with OpenMP offloading, and passes the host's module through
# devmem-opt. The target is the host's own processor, so the program needs no GPU.
# devmem's and LLVM's tools must be on the PATH.
set -euo pipefail

if (($# < 2)); then
  echo "usage: $0 SOURCE.f90 EXECUTABLE [DEVMEM-OPT-FLAG...]" >&2
  exit 2
fi
source=$(realpath "$1") executable=$2
shift 2
here=$(dirname "$(realpath "$0")")
devmem_lib=$(dirname "$(realpath "$(command -v devmem-opt)")")/../lib
triple=$(llvm-config --host-target)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fc1=(flang -fc1 -triple "$triple" -mrelocation-model pic -pic-level 2 -fopenmp -fopenmp-version=60)

# Generic form, because flang's custom form of omp.target_allocmem does not parse back.
# Locations, because host and device find each other's kernels by source file and line.
(cd "$work" && "${fc1[@]}" --offload-targets="$triple" -emit-llvm-bc -save-temps=cwd \
  -mmlir --mlir-print-op-generic -mmlir --mlir-print-debuginfo "$source" -o original.bc)

# Types of flang's own dialect survive in attributes.
devmem-opt "$work"/*-llvmir.mlir --allow-unregistered-dialect --mlir-print-op-generic \
  --mlir-print-debuginfo "$@" |
  mlir-translate --allow-unregistered-dialect --mlir-to-llvmir -o "$work/host.ll"

"${fc1[@]}" -emit-obj -fopenmp-is-target-device -fopenmp-host-ir-file-path "$work/original.bc" \
  "$source" -o "$work/device.o"
llvm-offload-binary -o "$work/image" \
  --image="file=$work/device.o,triple=$triple,arch=generic,kind=openmp"
"${fc1[@]}" -emit-obj -fembed-offload-object="$work/image" -x ir "$work/host.ll" -o "$work/host.o"
clang -fPIC -c "$here/device-rtl.c" -o "$work/rtl.o"
flang -fopenmp -fopenmp-targets="$triple" "$work/host.o" -Xoffload-linker "$work/rtl.o" \
  -L"$devmem_lib" -ldevmem_runtime -Wl,-rpath,"$devmem_lib" -Wl,-rpath,"$(llvm-config --libdir)" \
  -o "$executable"
