// A kernel writes one buffer both directly and through a loaded memref.

// RUN: not devmem-run %s --target=cuda 2>&1 | FileCheck %s
// CHECK: overlap and one is written

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %seven = arith.constant 7 : i32
  %a = memref.alloc() : memref<4xi32>
  memref.store %one, %a[%c0] : memref<4xi32>
  %table = memref.alloca() : memref<memref<4xi32>>
  memref.store %a, %table[] : memref<memref<4xi32>>
  %b = memref.load %table[] : memref<memref<4xi32>>
  gpu.launch blocks(%bx,%by,%bz) in (%gx=%c1,%gy=%c1,%gz=%c1) threads(%tx,%ty,%tz) in (%sx=%c1,%sy=%c1,%sz=%c1) {
    memref.store %seven, %a[%c0] : memref<4xi32>
    memref.store %seven, %b[%c1] : memref<4xi32>
    gpu.terminator
  }
  %r = memref.load %a[%c0] : memref<4xi32>
  memref.dealloc %a : memref<4xi32>
  return %r : i32
}
