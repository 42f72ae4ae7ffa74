// A function reads its argument through a stored memref too.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

func.func @f(%a: memref<4xi32>, %t: memref<memref<4xi32>>) -> i32 {
  %c0 = arith.constant 0 : index
  %v = arith.constant 7 : i32
  linalg.fill ins(%v : i32) outs(%a : memref<4xi32>)
  %b = memref.load %t[] : memref<memref<4xi32>>
  %r = memref.load %b[%c0] : memref<4xi32>
  return %r : i32
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %a = memref.alloca() : memref<4xi32>
  %t = memref.alloca() : memref<memref<4xi32>>
  memref.store %one, %a[%c0] : memref<4xi32>
  memref.store %a, %t[] : memref<memref<4xi32>>
  %r = call @f(%a, %t) : (memref<4xi32>, memref<memref<4xi32>>) -> i32
  return %r : i32
}
