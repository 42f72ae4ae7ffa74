// A kernel stores the memref of a host buffer.

// RUN: devmem-opt %s --devmem-cuda-pipeline -o /dev/null 2>&1 | FileCheck %s
// CHECK: warning: this stores the kernel's copy of a host buffer

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %seven = arith.constant 7 : i32
  %a = memref.alloca() : memref<4xi32>
  memref.store %one, %a[%c0] : memref<4xi32>
  %slot = memref.alloc() : memref<memref<4xi32>>
  gpu.launch blocks(%bx,%by,%bz) in (%gx=%c1,%gy=%c1,%gz=%c1) threads(%tx,%ty,%tz) in (%sx=%c1,%sy=%c1,%sz=%c1) {
    memref.store %a, %slot[] : memref<memref<4xi32>>
    gpu.terminator
  }
  memref.store %seven, %a[%c0] : memref<4xi32>
  %b = memref.load %slot[] : memref<memref<4xi32>>
  %r = memref.load %b[%c0] : memref<4xi32>
  return %r : i32
}
