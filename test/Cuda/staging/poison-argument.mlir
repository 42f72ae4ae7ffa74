// The module passes poison for an argument that is not touched.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

!t = memref<4000000xi32>
func.func @layer(%out: memref<4xi32>, %aux: !t, %has: i1) {
  %k = arith.constant 7 : i32
  linalg.fill ins(%k : i32) outs(%out : memref<4xi32>)
  scf.if %has {
    linalg.fill ins(%k : i32) outs(%aux : !t)
  }
  return
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %no = arith.constant false
  %none = ub.poison : !t
  %o = memref.alloc() : memref<4xi32>
  call @layer(%o, %none, %no) : (memref<4xi32>, !t, i1) -> ()
  %x = memref.load %o[%c0] : memref<4xi32>
  vector.print %x : i32
  return
}
