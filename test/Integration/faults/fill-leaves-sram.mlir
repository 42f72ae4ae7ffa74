// No op comes to write another memory space than it did.

// RUN: devmem-opt %s --devmem-memref-pipeline | grep -c 'linalg.fill.*xf32, 1>' | FileCheck %s --match-full-lines
// CHECK: 1

func.func @kernel(%out: memref<4096xf32>) {
  %two = arith.constant 2.0 : f32
  %b = memref.alloc() : memref<4096xf32, 1>
  linalg.fill ins(%two : f32) outs(%b : memref<4096xf32, 1>)
  memref.copy %b, %out : memref<4096xf32, 1> to memref<4096xf32>
  return
}
