// Noting a buffer in each of a million parallel iterations takes no stack.

// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 2

func.func private @opaque(%x: index) -> index {
  return %x : index
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %c999999 = arith.constant 999999 : index
  %f1 = arith.constant 1.0 : f32
  %f2 = arith.constant 2.0 : f32
  %out = memref.alloc() : memref<1000000xf32>
  affine.parallel (%i) = (0) to (1000000) {
    %r = arith.remui %i, %c2 : index
    %c = arith.cmpi eq, %r, %c0 : index
    %t = scf.if %c -> memref<?xf32> {
      %n = func.call @opaque(%c4) : (index) -> index
      %a = memref.alloc(%n) : memref<?xf32>
      linalg.fill ins(%f1 : f32) outs(%a : memref<?xf32>)
      scf.yield %a : memref<?xf32>
    } else {
      %n = func.call @opaque(%c8) : (index) -> index
      %a = memref.alloc(%n) : memref<?xf32>
      linalg.fill ins(%f2 : f32) outs(%a : memref<?xf32>)
      scf.yield %a : memref<?xf32>
    }
    %v = memref.load %t[%c0] : memref<?xf32>
    memref.store %v, %out[%i] : memref<1000000xf32>
  }
  %p1 = memref.load %out[%c999999] : memref<1000000xf32>
  vector.print %p1 : f32
  return
}
