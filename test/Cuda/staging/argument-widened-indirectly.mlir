// An indirect callee casts an argument to the whole buffer.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

func.func private @peek(%a: memref<2xi32, strided<[1], offset: 2>>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %w = memref.reinterpret_cast %a to offset: [0], sizes: [4], strides: [1] : memref<2xi32, strided<[1], offset: 2>> to memref<4xi32>
  %x = memref.load %w[%c1] : memref<4xi32>
  return %x : i32
}
func.func @f(%a: memref<2xi32, strided<[1], offset: 2>>, %p: (memref<2xi32, strided<[1], offset: 2>>) -> i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %v, %a[%c0] : memref<2xi32, strided<[1], offset: 2>>
    gpu.terminator
  }
  %r = call_indirect %p(%a) : (memref<2xi32, strided<[1], offset: 2>>) -> i32
  return %r : i32
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %g = memref.alloc() : memref<4xi32>
  memref.store %v, %g[%c1] : memref<4xi32>
  %s = memref.subview %g[2][2][1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  %p = constant @peek : (memref<2xi32, strided<[1], offset: 2>>) -> i32
  %r = call @f(%s, %p) : (memref<2xi32, strided<[1], offset: 2>>, (memref<2xi32, strided<[1], offset: 2>>) -> i32) -> i32
  return %r : i32
}
