// Sharing a slot does not move a dynamic size above the branch that guards it.

// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 9
// CHECK-NEXT: 2

func.func @work(%n: index) {
  %c0 = arith.constant 0 : index
  %f1 = arith.constant 1.0 : f32
  %k9 = arith.constant 9 : i32
  %bad = arith.cmpi slt, %n, %c0 : index
  cf.cond_br %bad, ^none, ^first
^none:
  vector.print %k9 : i32
  return
^first:
  %a = memref.alloc(%n) : memref<?xf32>
  linalg.fill ins(%f1 : f32) outs(%a : memref<?xf32>)
  cf.br ^second
^second:
  %b = memref.alloc(%n) : memref<?xf32>
  linalg.add ins(%a, %a : memref<?xf32>, memref<?xf32>) outs(%b : memref<?xf32>)
  %p1 = memref.load %b[%c0] : memref<?xf32>
  vector.print %p1 : f32
  return
}
func.func @main() {
  %c4 = arith.constant 4 : index
  %cm1 = arith.constant -1 : index
  call @work(%cm1) : (index) -> ()
  call @work(%c4) : (index) -> ()
  return
}
