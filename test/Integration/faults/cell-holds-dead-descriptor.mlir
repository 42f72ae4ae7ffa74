// An unranked result's descriptor is on a stack that ends before the buffer is freed.

// RUN: devmem-run %s --target=memref --fail-on-leak | FileCheck %s --match-full-lines
// CHECK: 5
// CHECK-NEXT: 5

func.func private @make(%size: memref<index>) -> memref<*xf32> {
  %f5 = arith.constant 5.0 : f32
  %n = memref.load %size[] : memref<index>
  %a = memref.alloc(%n) : memref<?xf32>
  linalg.fill ins(%f5 : f32) outs(%a : memref<?xf32>)
  %u = memref.cast %a : memref<?xf32> to memref<*xf32>
  return %u : memref<*xf32>
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %size = memref.alloca() : memref<index>
  memref.store %c4, %size[] : memref<index>
  %r = memref.alloca_scope -> memref<?xf32> {
    %u = func.call @make(%size) : (memref<index>) -> memref<*xf32>
    %m = memref.cast %u : memref<*xf32> to memref<?xf32>
    memref.alloca_scope.return %m : memref<?xf32>
  }
  %p1 = memref.load %r[%c0] : memref<?xf32>
  vector.print %p1 : f32
  %p2 = memref.load %r[%c1] : memref<?xf32>
  vector.print %p2 : f32
  return
}
