// Two views of one byte buffer have one free, also when inference takes that over.

// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 1
// CHECK-NEXT: 2

func.func private @carve(%depth: index) -> (memref<4xf32>, memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %z = arith.cmpi eq, %depth, %c0 : index
  %r:2 = scf.if %z -> (memref<4xf32>, memref<4xf32>) {
    %bytes = memref.alloc() : memref<128xi8>
    %zero = arith.constant 0 : i8
    linalg.fill ins(%zero : i8) outs(%bytes : memref<128xi8>)
    %a = memref.view %bytes[%c0][] : memref<128xi8> to memref<4xf32>
    %b = memref.view %bytes[%c64][] : memref<128xi8> to memref<4xf32>
    scf.yield %a, %b : memref<4xf32>, memref<4xf32>
  } else {
    %d = arith.subi %depth, %c1 : index
    %x:2 = func.call @carve(%d) : (index) -> (memref<4xf32>, memref<4xf32>)
    scf.yield %x#0, %x#1 : memref<4xf32>, memref<4xf32>
  }
  return %r#0, %r#1 : memref<4xf32>, memref<4xf32>
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %f1 = arith.constant 1.0 : f32
  %f2 = arith.constant 2.0 : f32
  %a, %b = call @carve(%c0) : (index) -> (memref<4xf32>, memref<4xf32>)
  linalg.fill ins(%f1 : f32) outs(%a : memref<4xf32>)
  linalg.fill ins(%f2 : f32) outs(%b : memref<4xf32>)
  %p1 = memref.load %a[%c0] : memref<4xf32>
  vector.print %p1 : f32
  %p2 = memref.load %b[%c0] : memref<4xf32>
  vector.print %p2 : f32
  memref.dealloc %a : memref<4xf32>
  return
}
