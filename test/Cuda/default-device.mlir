// Kernels run where their memory is, whatever device the thread used before.

// RUN: %{expect} %s %{cuda-run} %s --device=1
// RUN: devmem-opt %s --devmem-import | FileCheck %s
// expect: 7

// CHECK-LABEL: @main
// CHECK: omp.parallel
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0 : i32
// CHECK-NEXT: gpu.set_default_device %[[ZERO]]
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %threads = arith.constant 2 : i32
  %seven = arith.constant 7 : i32
  %host = memref.alloca() : memref<1xi32>
  omp.parallel num_threads(%threads : i32) {
    %word = gpu.alloc () : memref<1xi32>
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
        threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
      memref.store %seven, %word[%tx] : memref<1xi32>
      gpu.terminator
    }
    omp.master {
      gpu.memcpy %host, %word : memref<1xi32>, memref<1xi32>
      omp.terminator
    }
    gpu.dealloc %word : memref<1xi32>
    omp.terminator
  }
  %result = memref.load %host[%c0] : memref<1xi32>
  vector.print %result : i32
  return
}
