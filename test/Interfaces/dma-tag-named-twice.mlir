// Two transfers are in flight on a global tag that has two names.

// RUN: devmem-opt %s --devmem-memref-pipeline 2>&1 | FileCheck %s
// CHECK: warning: this buffer is never freed, because asynchronous work may still be using it

memref.global "private" @tag : memref<2xi32> = uninitialized
func.func @f(%o1: memref<256xf32, 1>, %o2: memref<256xf32, 1>, %v: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %n = arith.constant 256 : index
  %t = memref.get_global @tag : memref<2xi32>
  %u = memref.get_global @tag : memref<2xi32>
  %a = memref.alloc() : memref<256xf32>
  %b = memref.alloc() : memref<256xf32>
  %c = memref.alloc() : memref<256xf32>
  linalg.fill ins(%v : f32) outs(%a : memref<256xf32>)
  linalg.fill ins(%v : f32) outs(%b : memref<256xf32>)
  affine.dma_start %a[0], %o1[0], %t[0], %n : memref<256xf32>, memref<256xf32, 1>, memref<2xi32>
  affine.dma_start %b[0], %o2[0], %u[0], %n : memref<256xf32>, memref<256xf32, 1>, memref<2xi32>
  affine.dma_wait %u[0], %n : memref<2xi32>
  linalg.fill ins(%v : f32) outs(%c : memref<256xf32>)
  %r = memref.load %c[%c0] : memref<256xf32>
  affine.dma_wait %t[0], %n : memref<2xi32>
  return %r : f32
}
