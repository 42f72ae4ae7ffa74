// A public function returns a view that it awaited, and its caller reads around it.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// CHECK: 7

async.func private @mk(%x: i32) -> !async.value<memref<1xi32, strided<[1]>>> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %p = memref.alloc() : memref<4xi32>
  memref.store %x, %p[%c1] : memref<4xi32>
  %s = memref.subview %p[0][1][1] : memref<4xi32> to memref<1xi32, strided<[1]>>
  async.return %s : memref<1xi32, strided<[1]>>
}
func.func @pick(%n: i1) -> memref<1xi32, strided<[1]>> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %f = async.call @mk(%v) : (i32) -> !async.value<memref<1xi32, strided<[1]>>>
  %a = async.await %f : !async.value<memref<1xi32, strided<[1]>>>
  %g = async.call @mk(%v) : (i32) -> !async.value<memref<1xi32, strided<[1]>>>
  %b = async.await %g : !async.value<memref<1xi32, strided<[1]>>>
  %r = arith.select %n, %a, %b : memref<1xi32, strided<[1]>>
  return %r : memref<1xi32, strided<[1]>>
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %t = arith.constant true
  %a = call @pick(%t) : (i1) -> memref<1xi32, strided<[1]>>
  %w = memref.reinterpret_cast %a to offset: [0], sizes: [4], strides: [1] : memref<1xi32, strided<[1]>> to memref<4xi32>
  %r = memref.load %w[%c1] : memref<4xi32>
  return %r : i32
}
