// A loop's initial buffer is first written in the body, and read after the loop.

// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// CHECK: 0

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %first = memref.alloc() : memref<16xindex>
  %r:2 = scf.while (%i = %c0, %out = %first) : (index, memref<16xindex>) -> (index, memref<16xindex>) {
    %go = arith.cmpi slt, %i, %c3 : index
    scf.condition(%go) %i, %out : index, memref<16xindex>
  } do {
  ^bb0(%i: index, %out: memref<16xindex>):
    %tmp = memref.alloc() : memref<16xindex>
    memref.store %i, %tmp[%c0] : memref<16xindex>
    %x = memref.load %tmp[%c0] : memref<16xindex>
    memref.store %x, %out[%c0] : memref<16xindex>
    %n = arith.addi %i, %c1 : index
    %next = memref.alloc() : memref<16xindex>
    scf.yield %n, %next : index, memref<16xindex>
  }
  %a = memref.load %first[%c0] : memref<16xindex>
  vector.print %a : index
  return
}
