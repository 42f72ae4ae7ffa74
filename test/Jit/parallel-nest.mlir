// RUN: devmem-run %s --fail-on-leak | FileCheck %s

// A parallel loop whose body has stack memory and a loop of its own.
// CHECK: 120
func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %ten = arith.constant 10 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %sum = memref.alloc() : memref<i32>
  memref.store %zero, %sum[] : memref<i32>
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %terms = memref.alloca(%c3) : memref<?xi32>
    linalg.fill ins(%ten : i32) outs(%terms : memref<?xi32>)
    scf.for %j = %c0 to %c3 step %c1 {
      %term = memref.load %terms[%j] : memref<?xi32>
      %old = memref.atomic_rmw addi %term, %sum[] : (i32, memref<i32>) -> i32
    }
  }
  %result = memref.load %sum[] : memref<i32>
  return %result : i32
}
