// A function returns two views of one byte buffer, which is freed once.

// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 1
// CHECK-NEXT: 2

func.func private @carve(%size: memref<index>) -> (memref<4xf32>, memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %f1 = arith.constant 1.0 : f32
  %f2 = arith.constant 2.0 : f32
  %n = memref.load %size[] : memref<index>
  %bytes = memref.alloc(%n) : memref<?xi8>
  %a = memref.view %bytes[%c0][] : memref<?xi8> to memref<4xf32>
  %b = memref.view %bytes[%c64][] : memref<?xi8> to memref<4xf32>
  linalg.fill ins(%f1 : f32) outs(%a : memref<4xf32>)
  linalg.fill ins(%f2 : f32) outs(%b : memref<4xf32>)
  return %a, %b : memref<4xf32>, memref<4xf32>
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %size = memref.alloca() : memref<index>
  memref.store %c128, %size[] : memref<index>
  %a, %b = call @carve(%size) : (memref<index>) -> (memref<4xf32>, memref<4xf32>)
  %p1 = memref.load %a[%c0] : memref<4xf32>
  vector.print %p1 : f32
  %p2 = memref.load %b[%c0] : memref<4xf32>
  vector.print %p2 : f32
  return
}
