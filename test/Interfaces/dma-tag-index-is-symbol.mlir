// Two transfers are in flight on one element, which is spelled in two ways.

// RUN: devmem-opt %s --devmem-memref-pipeline | FileCheck %s
// CHECK: memref.alloc() {{.*}} memref<3072xi8

memref.global "private" @tag : memref<2xi32> = uninitialized
func.func @f(%o1: memref<256xf32, 1>, %o2: memref<256xf32, 1>, %v: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %n = arith.constant 256 : index
  %t = memref.alloca() : memref<2xi32>
  %a = memref.alloc() : memref<256xf32>
  %b = memref.alloc() : memref<256xf32>
  %c = memref.alloc() : memref<256xf32>
  linalg.fill ins(%v : f32) outs(%a : memref<256xf32>)
  linalg.fill ins(%v : f32) outs(%b : memref<256xf32>)
  affine.dma_start %a[0], %o1[0], %t[0], %n : memref<256xf32>, memref<256xf32, 1>, memref<2xi32>
  affine.dma_start %b[0], %o2[0], %t[symbol(%c0)], %n : memref<256xf32>, memref<256xf32, 1>, memref<2xi32>
  affine.dma_wait %t[symbol(%c0)], %n : memref<2xi32>
  linalg.fill ins(%v : f32) outs(%c : memref<256xf32>)
  %r = memref.load %c[%c0] : memref<256xf32>
  affine.dma_wait %t[0], %n : memref<2xi32>
  return %r : f32
}
