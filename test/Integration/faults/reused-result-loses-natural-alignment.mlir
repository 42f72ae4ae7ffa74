// A result of vectors keeps the alignment that its elements imply.

// RUN: devmem-run %s --pipeline-options=alignment=1 | FileCheck %s --match-full-lines
// CHECK: 9

!R = memref<64xvector<16xf32>>
func.func @f(%x: i8) -> !R {
  %c0 = arith.constant 0 : index
  %t = memref.alloc() : memref<1024xi8>
  linalg.fill ins(%x : i8) outs(%t : memref<1024xi8>)
  %y = memref.load %t[%c0] : memref<1024xi8>
  %f = arith.sitofp %y : i8 to f32
  %v = vector.broadcast %f : f32 to vector<16xf32>
  %r = memref.alloc() : !R
  memref.store %v, %r[%c0] : !R
  return %r : !R
}
func.func @main() -> f32 {
  %c0 = arith.constant 0 : index
  %x = arith.constant 3 : i8
  %r = call @f(%x) : (i8) -> !R
  %s = call @f(%x) : (i8) -> !R
  %u = call @f(%x) : (i8) -> !R
  %v = memref.load %r[%c0] : !R
  %w = memref.load %s[%c0] : !R
  %z = memref.load %u[%c0] : !R
  %a = arith.addf %v, %w : vector<16xf32>
  %b = arith.addf %a, %z : vector<16xf32>
  %e = vector.extract %b[3] : f32 from vector<16xf32>
  return %e : f32
}
