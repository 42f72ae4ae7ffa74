// A task yields a buffer, which is awaited, read and freed.

// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 7

func.func @main() {
  %c1 = arith.constant 1 : index
  %k7 = arith.constant 7 : i32
  %t, %f = async.execute -> !async.value<memref<4xi32>> {
    %o = memref.alloc() : memref<4xi32>
    linalg.fill ins(%k7 : i32) outs(%o : memref<4xi32>)
    async.yield %o : memref<4xi32>
  }
  %r = async.await %f : !async.value<memref<4xi32>>
  async.await %t : !async.token
  %v1 = memref.load %r[%c1] : memref<4xi32>
  vector.print %v1 : i32
  return
}
