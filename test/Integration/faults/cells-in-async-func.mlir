// An async.func has no stack on which to note its buffers.

// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 2

func.func private @opaque(%x: index) -> index {
  return %x : index
}
async.func private @work(%out: memref<4xf32>, %t0: !async.token, %c: i1) -> !async.token {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %f2 = arith.constant 2.0 : f32
  %f3 = arith.constant 3.0 : f32
  %r = scf.if %c -> memref<?xf32> {
    %n = func.call @opaque(%c4) : (index) -> index
    %y = memref.alloc(%n) : memref<?xf32>
    linalg.fill ins(%f2 : f32) outs(%y : memref<?xf32>)
    scf.yield %y : memref<?xf32>
  } else {
    %n = func.call @opaque(%c8) : (index) -> index
    %y = memref.alloc(%n) : memref<?xf32>
    linalg.fill ins(%f3 : f32) outs(%y : memref<?xf32>)
    scf.yield %y : memref<?xf32>
  }
  async.await %t0 : !async.token
  %v = memref.load %r[%c0] : memref<?xf32>
  memref.store %v, %out[%c0] : memref<4xf32>
  async.return
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %true = arith.constant true
  %out = memref.alloc() : memref<4xf32>
  %t0 = async.execute {
    async.yield
  }
  %t = async.call @work(%out, %t0, %true) : (memref<4xf32>, !async.token, i1) -> !async.token
  async.await %t : !async.token
  %p1 = memref.load %out[%c0] : memref<4xf32>
  vector.print %p1 : f32
  return
}
