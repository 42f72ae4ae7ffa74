// A donor may have gaps between its rows, although its layout is the identity.
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 2

!d = memref<?x?xi32>
func.func @f(%x: !d {devmem.donated_to = 0 : i64}) -> !d {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c0 : !d
  %k = memref.dim %x, %c1 : !d
  %t = memref.alloc(%n, %k) : !d
  linalg.transpose ins(%x : !d) outs(%t : !d) permutation = [1, 0]
  return %t : !d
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
  memref.store %two, %all[%c1] : memref<16xi32>
  %ld = call @op(%c8) : (index) -> index
  %n = call @op(%c2) : (index) -> index
  %x = memref.reinterpret_cast %all to offset: [0], sizes: [%n, %n], strides: [%ld, 1] : memref<16xi32> to !d
  %r = call @f(%x) : (!d) -> !d
  %v = memref.load %r[%c1, %c0] : !d
  vector.print %v : i32
  return
}
