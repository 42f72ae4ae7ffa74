// Writing every element of a strided buffer leaves the bytes between them.

// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 9
// CHECK-NEXT: 7
// CHECK-NEXT: 1

func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %f1 = arith.constant 1.0 : f32
  %f7 = arith.constant 7.0 : f32
  %f9 = arith.constant 9.0 : f32
  %a = memref.alloc() : memref<4xf32, strided<[2]>>
  %all = memref.reinterpret_cast %a to offset: [0], sizes: [7], strides: [1] : memref<4xf32, strided<[2]>> to memref<7xf32>
  linalg.fill ins(%f7 : f32) outs(%all : memref<7xf32>)
  %t = memref.alloc() : memref<7xf32>
  linalg.fill ins(%f9 : f32) outs(%t : memref<7xf32>)
  %p1 = memref.load %t[%c1] : memref<7xf32>
  vector.print %p1 : f32
  linalg.fill ins(%f1 : f32) outs(%a : memref<4xf32, strided<[2]>>)
  %again = memref.reinterpret_cast %a to offset: [0], sizes: [7], strides: [1] : memref<4xf32, strided<[2]>> to memref<7xf32>
  %p2 = memref.load %again[%c1] : memref<7xf32>
  vector.print %p2 : f32
  %p3 = memref.load %again[%c2] : memref<7xf32>
  vector.print %p3 : f32
  return
}
