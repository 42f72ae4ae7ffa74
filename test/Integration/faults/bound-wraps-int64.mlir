// The bound of the size is above 2^63 - 1, although no value of the program overflows.

// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 1
// CHECK-NEXT: 2
// CHECK-NEXT: 1

func.func @work(%len: index) {
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %f1 = arith.constant 1.0 : f32
  %f2 = arith.constant 2.0 : f32
  %end = affine.min affine_map<()[s0] -> (s0, 9223372036854775807)>()[%len]
  %n = arith.addi %end, %c1 : index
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
func.func @main() {
  %c64 = arith.constant 64 : index
  call @work(%c64) : (index) -> ()
  return
}
