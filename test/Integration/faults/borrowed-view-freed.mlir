// A result that is a shifted view of an unranked argument is not fresh.

// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 3
// CHECK-NEXT: 3

func.func private @ranked(%u: memref<*xi8>) -> memref<?xi8> {
  %m = memref.cast %u : memref<*xi8> to memref<?xi8>
  return %m : memref<?xi8>
}
func.func private @pick(%u: memref<*xi8>, %size: memref<index>, %c: i1) -> memref<4xf32> {
  %c64 = arith.constant 64 : index
  %r = scf.if %c -> memref<4xf32> {
    %m = func.call @ranked(%u) : (memref<*xi8>) -> memref<?xi8>
    %v = memref.view %m[%c64][] : memref<?xi8> to memref<4xf32>
    scf.yield %v : memref<4xf32>
  } else {
    %n = memref.load %size[] : memref<index>
    %x = memref.alloc(%n) : memref<?xf32>
    %y = memref.cast %x : memref<?xf32> to memref<4xf32>
    scf.yield %y : memref<4xf32>
  }
  return %r : memref<4xf32>
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  %f3 = arith.constant 3.0 : f32
  %true = arith.constant true
  %size = memref.alloca() : memref<index>
  memref.store %c4, %size[] : memref<index>
  %a = memref.alloc() : memref<256xi8>
  %u = memref.cast %a : memref<256xi8> to memref<*xi8>
  %r = call @pick(%u, %size, %true) : (memref<*xi8>, memref<index>, i1) -> memref<4xf32>
  linalg.fill ins(%f3 : f32) outs(%r : memref<4xf32>)
  %p1 = memref.load %r[%c0] : memref<4xf32>
  vector.print %p1 : f32
  %w = memref.view %a[%c64][] : memref<256xi8> to memref<4xf32>
  %p2 = memref.load %w[%c1] : memref<4xf32>
  vector.print %p2 : f32
  return
}
