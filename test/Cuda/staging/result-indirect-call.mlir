// A function that is called indirectly returns a view, and its caller reads around it.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

func.func private @f() -> memref<2xi32, strided<[1], offset: 2>> {
  %v = arith.constant 7 : i32
  %a = memref.alloc() : memref<4xi32>
  linalg.fill ins(%v : i32) outs(%a : memref<4xi32>)
  %s = memref.subview %a[2] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  return %s : memref<2xi32, strided<[1], offset: 2>>
}
func.func private @apply(%f: () -> memref<2xi32, strided<[1], offset: 2>>) -> i32 {
  %c0 = arith.constant 0 : index
  %s = func.call_indirect %f() : () -> memref<2xi32, strided<[1], offset: 2>>
  %w = memref.reinterpret_cast %s to offset: [0], sizes: [4], strides: [1] : memref<2xi32, strided<[1], offset: 2>> to memref<4xi32>
  %r = memref.load %w[%c0] : memref<4xi32>
  return %r : i32
}
func.func @main() -> i32 {
  %f = func.constant @f : () -> memref<2xi32, strided<[1], offset: 2>>
  %r = call @apply(%f) : (() -> memref<2xi32, strided<[1], offset: 2>>) -> i32
  return %r : i32
}
