// A loop whose lower bound is above its upper bound gives what it started with.

// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 1
// CHECK-NEXT: 2
// CHECK-NEXT: 1

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %c60 = arith.constant 60 : index
  %c64 = arith.constant 64 : index
  %f1 = arith.constant 1.0 : f32
  %f2 = arith.constant 2.0 : f32
  %n = scf.for %i = %c60 to %c0 step %c1 iter_args(%x = %c64) -> index {
    %y = arith.addi %x, %c1 : index
    scf.yield %y : index
  }
  %a = memref.alloc(%n) : memref<?xf32>
  %b = memref.alloc(%n) : memref<?xf32>
  linalg.fill ins(%f1 : f32) outs(%a : memref<?xf32>)
  %p1 = memref.load %a[%c20] : memref<?xf32>
  vector.print %p1 : f32
  linalg.fill ins(%f2 : f32) outs(%b : memref<?xf32>)
  %p2 = memref.load %b[%c20] : memref<?xf32>
  vector.print %p2 : f32
  %p3 = memref.load %a[%c20] : memref<?xf32>
  vector.print %p3 : f32
  return
}
