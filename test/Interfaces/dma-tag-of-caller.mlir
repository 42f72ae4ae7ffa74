// A wait on another element of the caller's tag ends the caller's transfer.

// RUN: devmem-opt %s --devmem-memref-pipeline 2>&1 | FileCheck %s
// CHECK: warning: this buffer is never freed, because asynchronous work may still be using it

func.func private @step(%t: memref<2xi32>, %i: index, %j: index, %in: memref<256xf32>, %o1: memref<256xf32, 1>, %o2: memref<256xf32, 1>, %v: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %n = arith.constant 256 : index
  %a = memref.alloc() : memref<256xf32>
  %c = memref.alloc() : memref<256xf32>
  linalg.fill ins(%v : f32) outs(%a : memref<256xf32>)
  memref.dma_start %a[%c0], %o1[%c0], %n, %t[%i] : memref<256xf32>, memref<256xf32, 1>, memref<2xi32>
  memref.dma_wait %t[%j], %n : memref<2xi32>
  memref.dma_start %in[%c0], %o2[%c0], %n, %t[%j] : memref<256xf32>, memref<256xf32, 1>, memref<2xi32>
  %w = arith.addf %v, %v : f32
  linalg.fill ins(%w : f32) outs(%c : memref<256xf32>)
  %r = memref.load %c[%c0] : memref<256xf32>
  memref.dma_wait %t[%i], %n : memref<2xi32>
  return %r : f32
}
func.func @f(%in: memref<256xf32>, %o1: memref<256xf32, 1>, %o2: memref<256xf32, 1>, %v: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 256 : index
  %t = memref.alloca() : memref<2xi32>
  memref.dma_start %in[%c0], %o2[%c0], %n, %t[%c1] : memref<256xf32>, memref<256xf32, 1>, memref<2xi32>
  %r = call @step(%t, %c0, %c1, %in, %o1, %o2, %v) : (memref<2xi32>, index, index, memref<256xf32>, memref<256xf32, 1>, memref<256xf32, 1>, f32) -> f32
  memref.dma_wait %t[%c1], %n : memref<2xi32>
  return %r : f32
}
