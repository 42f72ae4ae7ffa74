// A loop's buffer goes through an async.call, and on through a task.

// RUN: devmem-run %s --target=memref --plan=false | FileCheck %s --match-full-lines
// CHECK: 7

async.func private @id(%in: memref<4xi32>) -> !async.value<memref<4xi32>> { return %in : memref<4xi32> }
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %z = arith.constant 1 : i32
%n = arith.constant 5 : index
%a = memref.alloc() : memref<4xi32>
memref.store %v, %a[%c0] : memref<4xi32>
%s = scf.for %i = %c0 to %n step %c1 iter_args(%p = %a) -> memref<4xi32> {
%f = async.call @id(%p) : (memref<4xi32>) -> !async.value<memref<4xi32>>
%t2, %g = async.execute(%f as %in: !async.value<memref<4xi32>>) -> !async.value<memref<4xi32>> { async.yield %in : memref<4xi32> }
async.await %t2 : !async.token
%b = memref.alloc() : memref<4xi32>
memref.store %z, %b[%c0] : memref<4xi32>
%x = async.await %g : !async.value<memref<4xi32>>
memref.copy %x, %b : memref<4xi32> to memref<4xi32>
scf.yield %b : memref<4xi32> }
%r = memref.load %s[%c0] : memref<4xi32>
return %r : i32 }
