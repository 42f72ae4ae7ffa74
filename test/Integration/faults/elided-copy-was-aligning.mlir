// The copy moves vectors from a misaligned source to where they can be loaded.

// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 1

func.func private @opaque(%x: index) -> index {
  return %x : index
}
func.func private @f(%x: memref<4xvector<8xf32>>) {
  %c0 = arith.constant 0 : index
  %t = memref.alloc() {alignment = 64} : memref<4xvector<8xf32>>
  memref.copy %x, %t : memref<4xvector<8xf32>> to memref<4xvector<8xf32>>
  %u = memref.alloc() {alignment = 64} : memref<4xvector<8xf32>>
  linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%t : memref<4xvector<8xf32>>) outs(%u : memref<4xvector<8xf32>>) {
  ^bb0(%i: vector<8xf32>, %o: vector<8xf32>):
    %m = arith.mulf %i, %i : vector<8xf32>
    linalg.yield %m : vector<8xf32>
  }
  %i = func.call @opaque(%c0) : (index) -> index
  %v = memref.load %u[%i] : memref<4xvector<8xf32>>
  %e = vector.extract %v[0] : f32 from vector<8xf32>
  vector.print %e : f32
  return
}
func.func @main() {
  %c4 = arith.constant 4 : index
  %f1 = arith.constant 1.0 : f32
  %bytes = memref.alloc() {alignment = 64} : memref<256xi8>
  %w = memref.view %bytes[%c4][] : memref<256xi8> to memref<32xf32>
  linalg.fill ins(%f1 : f32) outs(%w : memref<32xf32>)
  %v = memref.view %bytes[%c4][] : memref<256xi8> to memref<4xvector<8xf32>>
  call @f(%v) : (memref<4xvector<8xf32>>) -> ()
  return
}
