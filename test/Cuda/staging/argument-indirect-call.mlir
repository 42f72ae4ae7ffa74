// A function that is called indirectly is given a global, and reads that too.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

memref.global "private" @g : memref<4xi32> = dense<1>
func.func private @f(%a: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %v = arith.constant 7 : i32
  linalg.fill ins(%v : i32) outs(%a : memref<4xi32>)
  %g = memref.get_global @g : memref<4xi32>
  %r = memref.load %g[%c0] : memref<4xi32>
  return %r : i32
}
func.func private @apply(%f: (memref<4xi32>) -> i32) -> i32 {
  %g = memref.get_global @g : memref<4xi32>
  %r = func.call_indirect %f(%g) : (memref<4xi32>) -> i32
  return %r : i32
}
func.func @main() -> i32 {
  %f = func.constant @f : (memref<4xi32>) -> i32
  %r = call @apply(%f) : ((memref<4xi32>) -> i32) -> i32
  return %r : i32
}
