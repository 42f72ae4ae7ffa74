// A limit on buffers puts no check into an offloaded region.

// RUN: %{respell} %s | devmem-run --pipeline-options=max-buffer-bytes=1024 | FileCheck %s --match-full-lines
// CHECK: 7

func.func @main() -> i32 {
  omp.target {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %n = arith.addi %c2, %c2 : index
    %v = arith.constant 1.0 : f32
    %a = memref.alloc(%n) : memref<?xf32>
    memref.store %v, %a[%c0] : memref<?xf32>
    memref.dealloc %a : memref<?xf32>
    omp.terminator
  }
  %r = arith.constant 7 : i32
  return %r : i32
}
