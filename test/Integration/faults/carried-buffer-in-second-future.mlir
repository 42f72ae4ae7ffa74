// Only a second task's future holds a loop's buffer when the next is allocated.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// CHECK: 7

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %z = arith.constant 1 : i32
%n = arith.constant 5 : index
%a = memref.alloc(%n) : memref<?xi32>
memref.store %v, %a[%c0] : memref<?xi32>
%s = scf.for %i = %c0 to %n step %c1 iter_args(%p = %a) -> memref<?xi32> {
%t, %f = async.execute -> !async.value<memref<?xi32>> { async.yield %p : memref<?xi32> }
%t2, %g = async.execute(%f as %in: !async.value<memref<?xi32>>) -> !async.value<memref<?xi32>> { async.yield %in : memref<?xi32> }
async.await %t2 : !async.token
%m = arith.addi %i, %c1 : index
%b = memref.alloc(%m) : memref<?xi32>
memref.store %z, %b[%c0] : memref<?xi32>
%x = async.await %g : !async.value<memref<?xi32>>
%e = memref.load %x[%c0] : memref<?xi32>
memref.store %e, %b[%c0] : memref<?xi32>
scf.yield %b : memref<?xi32> }
%r = memref.load %s[%c0] : memref<?xi32>
return %r : i32 }
