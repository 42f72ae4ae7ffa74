// A loop that does not run has a temporary of 400 MB.

// RUN: env DEVMEM_POOL_LIMIT=16MiB devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// CHECK: 1

func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k1 = arith.constant 1 : i32
  %k7 = arith.constant 7 : i32
  %o = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k1 : i32) outs(%o : memref<4xi32>)
  scf.for %i = %c0 to %n step %c1 {
    %h = memref.alloc() : memref<100000000xi32>
    linalg.fill ins(%k7 : i32) outs(%h : memref<100000000xi32>)
    %u = memref.load %h[%i] : memref<100000000xi32>
    memref.store %u, %o[%c1] : memref<4xi32>
  }
  %v1 = memref.load %o[%c1] : memref<4xi32>
  vector.print %v1 : i32
  return
}
func.func @main() {
  %c0 = arith.constant 0 : index
  call @f(%c0) : (index) -> ()
  return
}
