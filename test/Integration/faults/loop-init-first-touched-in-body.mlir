// A loop's initial buffer is first written in the body, and read after the loop.

// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// CHECK: 7
// CHECK-NEXT: 8

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %seven = arith.constant 7 : i32
  %first = memref.alloc() : memref<16xi32>
  %rest = memref.alloc() : memref<16xi32>
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%out = %first) -> memref<16xi32> {
    %k = arith.index_cast %i : index to i32
    %v = arith.addi %k, %seven : i32
    %tmp = memref.alloc() : memref<16xi32>
    memref.store %v, %tmp[%c0] : memref<16xi32>
    %x = memref.load %tmp[%c0] : memref<16xi32>
    memref.store %x, %out[%c0] : memref<16xi32>
    scf.yield %rest : memref<16xi32>
  }
  %a = memref.load %first[%c0] : memref<16xi32>
  %b = memref.load %rest[%c0] : memref<16xi32>
  vector.print %a : i32
  vector.print %b : i32
  return
}
