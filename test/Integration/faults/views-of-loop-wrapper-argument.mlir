// No op may be added to the region of a loop wrapper.

// RUN: devmem-opt %s --devmem-openmp-pipeline | FileCheck %s
// CHECK: omp.wsloop
// CHECK-NEXT: omp.loop_nest

omp.private {type = private} @p : memref<4096xi8>
func.func @f(%buf: memref<4096xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2048 = arith.constant 2048 : index
  %one = arith.constant 1.0 : f32
  omp.parallel {
    omp.wsloop private(@p %buf -> %b : memref<4096xi8>) {
      omp.loop_nest (%i) : index = (%c0) to (%c2048) step (%c1) {
        %x = memref.view %b[%c0][] : memref<4096xi8> to memref<512xf32>
        %y = memref.view %b[%c2048][] : memref<4096xi8> to memref<512xf32>
        memref.store %one, %x[%c0] : memref<512xf32>
        memref.store %one, %y[%c0] : memref<512xf32>
        omp.yield
      }
    }
    omp.terminator
  }
  return
}
