// RUN: devmem-opt %s --devmem-import --devmem-place | FileCheck %s
// RUN: devmem-opt %s --devmem-import --devmem-place='pool=none alignment=4096' \
// RUN:   | FileCheck %s --check-prefix=NONE

func.func private @use(memref<?xf32>)
func.func private @work()

// CHECK-LABEL: @after_the_last_use
// CHECK:      %[[POOL:.*]] = devmem.pool.default %arg0 caching : !devmem.pool<device>
// CHECK-NEXT: %[[B:.*]] = devmem.alloc %arg0 scope(device) from %[[POOL]] (%arg1) alignment 256
// CHECK-NEXT: call @use
// CHECK-NEXT: %[[POOL:.*]] = devmem.pool.default %arg0 caching
// CHECK-NEXT: devmem.dealloc %arg0 scope(device) from %[[POOL]] %[[B]]
// NONE-LABEL: @after_the_last_use
// NONE-NEXT: devmem.alloc %arg0 scope(device) (%arg1) alignment 4096
func.func @after_the_last_use(%device: i32, %n: index) {
  %b = devmem.alloc %device scope(device) (%n) : memref<?xf32>
  call @use(%b) : (memref<?xf32>) -> ()
  call @work() : () -> ()
  return
}

// CHECK-LABEL: @own_pool
// CHECK-NOT: pool.default
// CHECK: devmem.dealloc %arg0 scope(device) from %arg2
func.func @own_pool(%device: i32, %n: index, %pool: !devmem.pool<device>) {
  %b = devmem.alloc %device scope(device) from %pool (%n) : memref<?xf32>
  call @use(%b) : (memref<?xf32>) -> ()
  return
}

// CHECK-LABEL: @address_lasts_the_block
// CHECK: call @work
// CHECK: devmem.dealloc
func.func @address_lasts_the_block(%n: index) {
  %b = memref.alloc(%n) : memref<?xf32>
  %address = memref.extract_aligned_pointer_as_index %b : memref<?xf32> -> index
  vector.print %address : index
  call @work() : () -> ()
  return
}

// CHECK-LABEL: @external_result
// CHECK: %[[R:.*]] = call @external
// CHECK: arith.cmpi eq
// CHECK: call @use
// CHECK-NEXT: scf.if
// CHECK-NEXT: memref.dealloc %[[R]]
func.func private @external(memref<?xf32>) -> memref<?xf32>
func.func @external_result(%given: memref<?xf32>) {
  %r = call @external(%given) : (memref<?xf32>) -> memref<?xf32>
  call @use(%r) : (memref<?xf32>) -> ()
  return
}
