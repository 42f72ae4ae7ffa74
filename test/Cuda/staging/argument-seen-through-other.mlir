// A function sees one argument through a cast of another.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

func.func @f(%a: memref<2xi32, strided<[1]>>, %s: memref<2xi32, strided<[1], offset: 2>>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %z = arith.constant 1 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %v, %a[%c0] : memref<2xi32, strided<[1]>>
    gpu.terminator
  }
  %w = memref.reinterpret_cast %s to offset: [0], sizes: [4], strides: [1] : memref<2xi32, strided<[1], offset: 2>> to memref<4xi32, strided<[1]>>
  %r = memref.load %w[%c0] : memref<4xi32, strided<[1]>>
  return %r : i32
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %z = arith.constant 1 : i32
  %a = memref.alloc() : memref<4xi32>
  memref.store %z, %a[%c0] : memref<4xi32>
  %l = memref.subview %a[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>
  %s = memref.subview %a[2] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  %r = call @f(%l, %s) : (memref<2xi32, strided<[1]>>, memref<2xi32, strided<[1], offset: 2>>) -> i32
  return %r : i32
}

