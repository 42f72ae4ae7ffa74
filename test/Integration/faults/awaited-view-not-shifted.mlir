// An async.func returns a shifted view of a buffer that a loop carries.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// CHECK: 16

async.func private @tail(%b: memref<64xi8>) -> !async.value<memref<4xi32>> {
  %c16 = arith.constant 16 : index
  %v = memref.view %b[%c16][] : memref<64xi8> to memref<4xi32>
  return %v : memref<4xi32>
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1 : i32
  %init = memref.alloc() : memref<4xi32>
  memref.store %one, %init[%c0] : memref<4xi32>
  %r = scf.for %i = %c0 to %c4 step %c1 iter_args(%p = %init) -> memref<4xi32> {
    %b = memref.alloc() : memref<64xi8>
    %f = async.call @tail(%b) : (memref<64xi8>) -> !async.value<memref<4xi32>>
    %v = async.await %f : !async.value<memref<4xi32>>
    memref.store %one, %v[%c0] : memref<4xi32>
    %x = memref.load %p[%c0] : memref<4xi32>
    %y = arith.addi %x, %x : i32
    memref.store %y, %v[%c0] : memref<4xi32>
    scf.yield %v : memref<4xi32>
  }
  %x = memref.load %r[%c0] : memref<4xi32>
  return %x : i32
}
