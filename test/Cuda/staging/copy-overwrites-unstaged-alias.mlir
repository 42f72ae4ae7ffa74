// A kernel is given one buffer twice, and only one of the two is copied.

// RUN: not devmem-run %s --target=cuda 2>&1 | FileCheck %s
// CHECK: error: a buffer of the kernel and another overlap

memref.global "private" @g : memref<4xi32> = dense<1>
func.func private @f(%x: memref<4xi32>, %y: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %v, %x[%c0] : memref<4xi32>
    memref.store %v, %y[%c1] : memref<4xi32>
    gpu.terminator
  }
  return
}
func.func @main() -> i32 {
  %c1 = arith.constant 1 : index
  %z = arith.constant 0 : i32
  %g = memref.get_global @g : memref<4xi32>
  %b = memref.alloc() : memref<4xi32>
  call @f(%g, %b) : (memref<4xi32>, memref<4xi32>) -> ()
  memref.store %z, %b[%c1] : memref<4xi32>
  call @f(%b, %b) : (memref<4xi32>, memref<4xi32>) -> ()
  %r = memref.load %b[%c1] : memref<4xi32>
  return %r : i32
}
