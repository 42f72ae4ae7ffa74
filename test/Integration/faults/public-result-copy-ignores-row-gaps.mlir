// A public function's result has an identity type, and gaps between its rows.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// CHECK: 5

!T = memref<?x?xi32>
memref.global "private" @g : memref<2x4xi32> = dense<[[1, 2, 3, 4], [5, 6, 7, 8]]>
func.func private @corner(%n: index) -> !T {
  %g = memref.get_global @g : memref<2x4xi32>
  %s = memref.subview %g[0, 0] [%n, %n] [1, 1] : memref<2x4xi32> to memref<?x?xi32, strided<[4, 1]>>
  %d = memref.cast %s : memref<?x?xi32, strided<[4, 1]>> to memref<?x?xi32, strided<[?, 1]>>
  %p = memref.cast %d : memref<?x?xi32, strided<[?, 1]>> to !T
  return %p : !T
}
func.func @f(%n: index) -> !T {
  %p = call @corner(%n) : (index) -> !T
  return %p : !T
}
func.func @hand_out() -> ((index) -> !T) {
  %f = func.constant @f : (index) -> !T
  return %f : (index) -> !T
}
func.func @apply(%f: (index) -> !T, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = func.call_indirect %f(%n) : (index) -> !T
  %v = memref.load %r[%c1, %c0] : !T
  return %v : i32
}
func.func @main() -> i32 {
  %n = arith.constant 2 : index
  %f = call @hand_out() : () -> ((index) -> !T)
  %v = call @apply(%f, %n) : ((index) -> !T, index) -> i32
  return %v : i32
}
