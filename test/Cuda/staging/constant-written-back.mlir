// A constant goes to a kernel that might write it, and is not copied back.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 2

memref.global "private" constant @g : memref<4xi32> = dense<[1,2,3,4]>
func.func private @weights() -> memref<4xi32> {
  %g = memref.get_global @g : memref<4xi32>
  return %g : memref<4xi32>
}
func.func private @at(%a: memref<4xi32>, %i: index) -> i32 {
  %x = memref.load %a[%i] : memref<4xi32>
  return %x : i32
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %g = call @weights() : () -> memref<4xi32>
  %o = memref.alloc() : memref<4xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %x = func.call @at(%g, %c1) : (memref<4xi32>, index) -> i32
    memref.store %x, %o[%c0] : memref<4xi32>
    gpu.terminator
  }
  %r = memref.load %o[%c0] : memref<4xi32>
  return %r : i32
}
