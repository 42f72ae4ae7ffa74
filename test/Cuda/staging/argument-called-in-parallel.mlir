// Two threads call a public function that copies one buffer back.

// RUN: devmem-run %s --target=cuda --emit=pipeline 2>&1 | FileCheck %s
// CHECK: warning: several threads may run this kernel

func.func @f(%a: memref<4xi32>, %i: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %x = memref.load %a[%i] : memref<4xi32>
    %y = arith.addi %x, %v : i32
    memref.store %y, %a[%i] : memref<4xi32>
    gpu.terminator
  }
  return
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %c2 = arith.constant 2 : index
  %n = arith.constant 5000 : index
  %z = arith.constant 0 : i32
  %a = memref.alloca() : memref<4xi32>
  memref.store %z, %a[%c0] : memref<4xi32>
  memref.store %z, %a[%c1] : memref<4xi32>
  %two = arith.constant 2 : i32
  omp.parallel num_threads(%two : i32) {
    omp.wsloop {
      omp.loop_nest (%i) : index = (%c0) to (%c2) step (%c1) {
        scf.for %k = %c0 to %n step %c1 {
          func.call @f(%a, %i) : (memref<4xi32>, index) -> ()
        }
        omp.yield
      }
    }
    omp.terminator
  }
  %p = memref.load %a[%c0] : memref<4xi32>
  %q = memref.load %a[%c1] : memref<4xi32>
  %r = arith.addi %p, %q : i32
  return %r : i32
}
