// A wait in a task does not end a transfer where the task starts.

// RUN: devmem-opt %s --devmem-memref-pipeline 2>&1 | FileCheck %s
// CHECK: warning: this buffer is never freed, because asynchronous work may still be using it

func.func @f(%o: memref<256xf32, 1>, %v: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %n = arith.constant 256 : index
  %t = memref.alloca() : memref<1xi32>
  %a = memref.alloc() : memref<256xf32>
  %c = memref.alloc() : memref<256xf32>
  linalg.fill ins(%v : f32) outs(%a : memref<256xf32>)
  memref.dma_start %a[%c0], %o[%c0], %n, %t[%c0] : memref<256xf32>, memref<256xf32, 1>, memref<1xi32>
  %done = async.execute {
    memref.dma_wait %t[%c0], %n : memref<1xi32>
    async.yield
  }
  %w = arith.addf %v, %v : f32
  linalg.fill ins(%w : f32) outs(%c : memref<256xf32>)
  %r = memref.load %c[%c0] : memref<256xf32>
  async.await %done : !async.token
  return %r : f32
}
