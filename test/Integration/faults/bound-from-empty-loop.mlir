// The bounds of a loop's counter say nothing about its result if it never runs.

// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 1
// CHECK-NEXT: 2
// CHECK-NEXT: 1

func.func @work(%len: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %c8 = arith.constant 8 : index
  %f1 = arith.constant 1.0 : f32
  %f2 = arith.constant 2.0 : f32
  %extra = scf.for %i = %len to %c8 step %c1 iter_args(%x = %c0) -> index {
    %k = arith.subi %i, %len : index
    scf.yield %k : index
  }
  %m = affine.min affine_map<()[s0] -> (s0, 8)>()[%extra]
  %n = arith.addi %len, %m : index
  %a = memref.alloc(%n) : memref<?xf32>
  linalg.fill ins(%f1 : f32) outs(%a : memref<?xf32>)
  %p1 = memref.load %a[%c20] : memref<?xf32>
  vector.print %p1 : f32
  %b = memref.alloc() : memref<64xf32>
  linalg.fill ins(%f2 : f32) outs(%b : memref<64xf32>)
  %p2 = memref.load %b[%c20] : memref<64xf32>
  vector.print %p2 : f32
  %p3 = memref.load %a[%c20] : memref<?xf32>
  vector.print %p3 : f32
  return
}
func.func @main() {
  %c64 = arith.constant 64 : index
  call @work(%c64) : (index) -> ()
  return
}
