// RUN: devmem-opt %s --convert-devmem-to-memref --canonicalize | FileCheck %s --implicit-check-not=devmem.

// CHECK-LABEL: @buffers
// CHECK-NEXT: %[[A:.*]] = memref.alloc() {alignment = 256 : i64} : memref<4xf32>
// CHECK-NEXT: %[[B:.*]] = memref.alloc() {alignment = 32 : i64} : memref<vector<8xf32>>
// CHECK-NEXT: memref.dealloc %arg1
// CHECK-NEXT: return %[[A]], %[[B]]
func.func @buffers(%d: i32, %old: memref<*xf32>) -> (memref<4xf32>, memref<vector<8xf32>>) {
  %pool = devmem.pool.default %d caching : !devmem.pool<device>
  %a = devmem.alloc %d scope(device) from %pool alignment 256 : memref<4xf32>
  %b = devmem.alloc %d scope(host) : memref<vector<8xf32>>
  devmem.dealloc %d scope(device) from %pool %old : memref<*xf32>
  return %a, %b : memref<4xf32>, memref<vector<8xf32>>
}

// A view that is known to fit has no check.
// CHECK-LABEL: @view
// CHECK-NOT: cf.assert
// CHECK: memref.alloc() {alignment = 64 : i64} : memref<32xi8>
// CHECK-NOT: cf.assert
// CHECK: memref.view {{.*}}[%c16][] : memref<{{.*}}xi8, 1> to memref<4xf32, 1>
func.func @view(%pool: !devmem.pool<device>) -> memref<4xf32, 1> {
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %s = devmem.storage.alloc %pool, %c32 : !devmem.pool<device> -> !devmem.storage<device>
  %v = devmem.storage.view %s[%c16] : !devmem.storage<device> -> memref<4xf32, 1>
  return %v : memref<4xf32, 1>
}
