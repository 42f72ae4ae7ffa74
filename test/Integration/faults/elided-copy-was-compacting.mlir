// The copy closes gaps between rows, which a memref.copy would not skip.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// CHECK: 5

!T = memref<?x?xi32>
memref.global "private" @g : memref<2x4xi32> = dense<[[1, 2, 3, 4], [5, 6, 7, 8]]>
func.func @f(%p: !T, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloc(%n, %n) : !T
  linalg.copy ins(%p : !T) outs(%t : !T)
  %b = memref.alloc(%n, %n) : !T
  memref.copy %t, %b : !T to !T
  %v = memref.load %b[%c1, %c0] : !T
  return %v : i32
}
func.func @main() -> i32 {
  %n = arith.constant 2 : index
  %g = memref.get_global @g : memref<2x4xi32>
  %s = memref.subview %g[0, 0] [%n, %n] [1, 1] : memref<2x4xi32> to memref<?x?xi32, strided<[4, 1]>>
  %p = memref.cast %s : memref<?x?xi32, strided<[4, 1]>> to !T
  %r = call @f(%p, %n) : (!T, index) -> i32
  return %r : i32
}
