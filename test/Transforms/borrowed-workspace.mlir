// A borrowed result stays a result, and may be a view of one that the caller passes in.
// RUN: devmem-opt %s --devmem-memref-pipeline=caller-workspace=true | FileCheck %s --implicit-check-not=alloc

!buf = memref<4xi32>

// CHECK: func @view_and_owner(%{{.*}}: i32, %[[OWNER:.*]]: memref<4xi32>, %{{.*}}: memref<?xi8>) -> memref<?xi32>
// CHECK: %[[VIEW:.*]] = memref.cast %[[OWNER]]
// CHECK: return %[[VIEW]]
func.func @view_and_owner(%v: i32) -> (memref<?xi32> {devmem.borrowed}, !buf) {
  %m = memref.alloc() : !buf
  linalg.fill ins(%v : i32) outs(%m : !buf)
  %view = memref.cast %m : !buf to memref<?xi32>
  return %view, %m : memref<?xi32>, !buf
}
