// An argument is filled, and read through an unranked alias.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

func.func @f(%a: memref<4xi32>, %u: memref<*xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %z = arith.constant 1 : i32
  gpu.memset %a, %v : memref<4xi32>, i32
  %w = memref.cast %u : memref<*xi32> to memref<4xi32>
  %r = memref.load %w[%c0] : memref<4xi32>
  return %r : i32
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %z = arith.constant 1 : i32
  %a = memref.alloc() : memref<4xi32>
  memref.store %z, %a[%c0] : memref<4xi32>
  %u = memref.cast %a : memref<4xi32> to memref<*xi32>
  %r = call @f(%a, %u) : (memref<4xi32>, memref<*xi32>) -> i32
  return %r : i32
}

