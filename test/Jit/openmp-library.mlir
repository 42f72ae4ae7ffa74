// A program's own OpenMP calls go to the library that pools use. GCC's has no devices.

// REQUIRES: libgomp
// RUN: devmem-run %s | FileCheck %s --match-full-lines --check-prefix=LLVM
// RUN: env DEVMEM_OPENMP_LIBRARY=%{libgomp} devmem-run %s | FileCheck %s --match-full-lines --check-prefix=GCC
// LLVM: {{[1-9][0-9]*}}
// GCC: 0

func.func @main() -> i32 {
  %count = devmem.device_count
  return %count : i32
}
