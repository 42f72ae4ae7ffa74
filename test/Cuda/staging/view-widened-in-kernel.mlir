// A kernel casts a view of the stack to the whole buffer.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 5

memref.global "private" constant @g : memref<4xi32> = dense<[1,2,3,4]>
func.func @main() -> i32 {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %v = arith.constant 5 : i32
  %a = memref.alloca() : memref<4xi32>
  memref.store %v, %a[%c0] : memref<4xi32>
  %s = memref.subview %a[2] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  %o = memref.alloc() : memref<i32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %w = memref.reinterpret_cast %s to offset: [0], sizes: [4], strides: [1] : memref<2xi32, strided<[1], offset: 2>> to memref<4xi32>
    %x = memref.load %w[%c0] : memref<4xi32>
    memref.store %x, %o[] : memref<i32>
    gpu.terminator
  }
  %r = memref.load %o[] : memref<i32>
  return %r : i32
}
