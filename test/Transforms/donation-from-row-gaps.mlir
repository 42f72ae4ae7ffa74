// A result with gaps between its rows is copied into its donor by element.
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 2

!d = memref<?x?xi32>
func.func @f(%x: !d {devmem.donated_to = 0 : i64}, %y: !d) -> !d {
  return %y : !d
}
func.func private @op(%v: index) -> index { return %v : index }
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %all = memref.alloc() : memref<16xi32>
  linalg.fill ins(%one : i32) outs(%all : memref<16xi32>)
  memref.store %two, %all[%c8] : memref<16xi32>
  %ld = call @op(%c8) : (index) -> index
  %n = call @op(%c2) : (index) -> index
  %y = memref.reinterpret_cast %all to offset: [0], sizes: [%n, %n], strides: [%ld, 1] : memref<16xi32> to !d
  %x = memref.alloc(%n, %n) : !d
  %r = call @f(%x, %y) : (!d, !d) -> !d
  %v = memref.load %r[%c1, %c0] : !d
  vector.print %v : i32
  return
}
