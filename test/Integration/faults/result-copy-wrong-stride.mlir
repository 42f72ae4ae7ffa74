// A public function's result has a static stride above its dynamic rows.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// CHECK: 5

!v = memref<?x?xi32, strided<[4, 1]>>
memref.global "private" constant @g : memref<3x4xi32> = dense<[[1,2,3,4],[5,6,7,8],[9,10,11,12]]>
func.func @corner(%n: index) -> !v {
  %g = memref.get_global @g : memref<3x4xi32>
  %v = memref.subview %g[0, 0] [%n, %n] [1, 1] : memref<3x4xi32> to !v
  return %v : !v
}
func.func @apply(%f: (index) -> !v) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %v = func.call_indirect %f(%c3) : (index) -> !v
  %x = memref.load %v[%c1, %c0] : !v
  return %x : i32
}
func.func @main() -> i32 {
  %f = func.constant @corner : (index) -> !v
  %x = call @apply(%f) : ((index) -> !v) -> i32
  return %x : i32
}
