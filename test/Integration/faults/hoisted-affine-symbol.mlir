// A callee's size takes as a symbol what is an affine dimension at the call.

// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 1
// CHECK-NEXT: 1
// CHECK-NEXT: 1

func.func private @work(%n: index) {
  %c0 = arith.constant 0 : index
  %f1 = arith.constant 1.0 : f32
  %m = affine.apply affine_map<()[s0] -> (s0 * 2)>()[%n]
  %a = memref.alloc(%m) : memref<?xf32>
  linalg.fill ins(%f1 : f32) outs(%a : memref<?xf32>)
  %p1 = memref.load %a[%c0] : memref<?xf32>
  vector.print %p1 : f32
  return
}
func.func @main() {
  affine.for %i = 1 to 4 {
    func.call @work(%i) : (index) -> ()
  }
  return
}
