// Only the OpenMP conversion has no number for the gpu dialect's global space.
// RUN: devmem-opt %s --devmem-openmp-pipeline --remarks-filter-missed=devmem -o %t 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=OPENMP < %t
// RUN: devmem-opt %s --devmem-cuda-pipeline | not grep memref.alloc

// A kernel's barrier does not make device code of the function that launches it.
// OPENMP-LABEL: func @launches
// OPENMP-NOT: memref.alloc
func.func @launches(%n: index, %v: i32) {
  %t = memref.alloc() : memref<6xi32>
  memref.store %v, %t[%n] : memref<6xi32>
  gpu.launch blocks(%x, %y, %z) in (%gx = %n, %gy = %n, %gz = %n) threads(%i, %j, %k) in (%bx = %n, %by = %n, %bz = %n) {
    func.call @synchronize() : () -> ()
    gpu.terminator
  }
  return
}
func.func private @synchronize() {
  gpu.barrier
  return
}

// OPENMP-LABEL: func @global
// OPENMP: memref.alloc
// OPENMP: memref.dealloc
func.func @global(%v: i32, %i: index) {
  // CHECK: global-space.mlir:[[@LINE+1]]:8: remark: {{.*}}the target has no address space
  %t = memref.alloc() : memref<6xi32, #gpu.address_space<global>>
  memref.store %v, %t[%i] : memref<6xi32, #gpu.address_space<global>>
  return
}
