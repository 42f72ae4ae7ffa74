// A size from linalg.index, in a generic with a scalar input.

// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --match-full-lines
// CHECK: 3

func.func @main() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %f3 = arith.constant 3.0 : f32
  %out = memref.alloc() : memref<4xf32>
  linalg.generic {indexing_maps = [affine_map<(d0) -> ()>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%f3 : f32) outs(%out : memref<4xf32>) {
  ^bb0(%s: f32, %o: f32):
    %i = linalg.index 0 : index
    %n = arith.addi %i, %c1 : index
    %a = memref.alloc(%n) : memref<?xf32>
    memref.store %s, %a[%i] : memref<?xf32>
    %v = memref.load %a[%i] : memref<?xf32>
    linalg.yield %v : f32
  }
  %p1 = memref.load %out[%c3] : memref<4xf32>
  vector.print %p1 : f32
  return
}
