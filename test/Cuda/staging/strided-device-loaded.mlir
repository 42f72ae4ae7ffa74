// A strided view of device memory is loaded from a global.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

memref.global "private" @cache : memref<memref<4xi32>> = uninitialized
func.func private @get() -> memref<4xi32> {
  %g = memref.get_global @cache : memref<memref<4xi32>>
  %m = memref.load %g[] : memref<memref<4xi32>>
  return %m : memref<4xi32>
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  %d = gpu.alloc() : memref<4xi32>
  %g = memref.get_global @cache : memref<memref<4xi32>>
  memref.store %d, %g[] : memref<memref<4xi32>>
  %m = call @get() : () -> memref<4xi32>
  %s = memref.subview %m[0] [2] [2] : memref<4xi32> to memref<2xi32, strided<[2]>>
  gpu.launch blocks(%bx,%by,%bz) in (%gx=%c1,%gy=%c1,%gz=%c1) threads(%tx,%ty,%tz) in (%sx=%c1,%sy=%c1,%sz=%c1) {
    memref.store %seven, %s[%c0] : memref<2xi32, strided<[2]>>
    gpu.terminator
  }
  %h = memref.alloca() : memref<4xi32>
  gpu.memcpy %h, %d : memref<4xi32>, memref<4xi32>
  gpu.dealloc %d : memref<4xi32>
  %r = memref.load %h[%c0] : memref<4xi32>
  return %r : i32
}
