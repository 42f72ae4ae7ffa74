// RUN: devmem-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @dead_pairs
// CHECK-NEXT: may_fail
// CHECK-NEXT: devmem.target_freemem
// CHECK-NEXT: return
func.func @dead_pairs(%d: i32, %pool: !devmem.pool<device>, %n: index, %stream: !devmem.stream) {
  %a = devmem.alloc %d scope(device) from %pool (%n) : memref<?xf32>
  %any = memref.cast %a : memref<?xf32> to memref<*xf32>
  devmem.dealloc %d scope(device) from %pool %any : memref<*xf32>
  %s = devmem.storage.alloc %pool, %n : !devmem.pool<device> -> !devmem.storage<device>
  devmem.storage.free %pool, %s : !devmem.pool<device>, !devmem.storage<device>
  %p = devmem.target_allocmem %d : i32, f32
  devmem.target_freemem %d, %p : i32, i64
  %q = devmem.target_allocmem %d may_fail : i32, f32
  devmem.target_freemem %d, %q : i32, i64
  devmem.stream.wait %stream for %stream
  return
}

// CHECK-LABEL: @constant_sizes
// CHECK: devmem.alloc %arg0 scope(device) (%arg1) alignment 64 : memref<4x?xf32>
// CHECK: devmem.storage.view %arg2[%arg1] : !devmem.storage<device> -> memref<4xf32>
// CHECK: return {{.*}}, %arg1 :
func.func @constant_sizes(%d: i32, %n: index, %s: !devmem.storage<device>)
    -> (memref<?x?xf32>, memref<?xf32>, index) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %a = devmem.alloc %d scope(device) (%c4, %n) alignment 64 : memref<?x?xf32>
  %v = devmem.storage.view %s[%n] (%c4) : !devmem.storage<device> -> memref<?xf32>
  %dim = memref.dim %a, %c1 : memref<?x?xf32>
  return %a, %v, %dim : memref<?x?xf32>, memref<?xf32>, index
}

// CHECK-LABEL: @bad_sizes_stay_dynamic
// CHECK-COUNT-2: devmem.alloc {{.*}} : memref<?xf32>
func.func @bad_sizes_stay_dynamic(%d: i32) -> (memref<?xf32>, memref<?xf32>) {
  %negative = arith.constant -1 : index
  %huge = arith.constant 0x2000000000000000 : index
  %a = devmem.alloc %d scope(device) (%negative) : memref<?xf32>
  %b = devmem.alloc %d scope(device) (%huge) : memref<?xf32>
  return %a, %b : memref<?xf32>, memref<?xf32>
}

// CHECK-LABEL: @inverses
// CHECK-NEXT: return %arg0, %arg0, %arg2
func.func @inverses(%p: i64, %n: index, %stream: !devmem.stream) -> (i64, i64, !devmem.stream) {
  %s = devmem.storage.wrap %p, %n : !devmem.storage<device>
  %0 = devmem.storage.address %s : !devmem.storage<device>
  %1 = devmem.stream.from_handle %p
  %2 = devmem.stream.to_handle %1
  %3 = devmem.stream.to_handle %stream
  %4 = devmem.stream.from_handle %3
  return %0, %2, %4 : i64, i64, !devmem.stream
}

// CHECK-LABEL: @passing_checks
// CHECK-NOT: devmem
// CHECK: return %c72, %c0
func.func @passing_checks() -> (index, index) {
  %true = arith.constant true
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %huge = arith.constant 0x2000000000000000 : index
  %size = devmem.size %c3, %c3 scale 8
  %bounded = devmem.bound %size max 72
  %empty = devmem.size %huge, %huge, %c0 scale 8
  devmem.require %true, "never"
  return %bounded, %empty : index, index
}

// CHECK-LABEL: @unused_checks_stay
// CHECK:      devmem.size %c-1, %c0 scale 1
// CHECK-NEXT: devmem.bound %c-1 max 8
// CHECK-NEXT: %[[M:.*]] = devmem.bound %arg0 max 8
// CHECK-NEXT: devmem.bound %[[M]] max 7
// CHECK-NEXT: devmem.require %arg1
func.func @unused_checks_stay(%n: index, %ok: i1) {
  %c0 = arith.constant 0 : index
  %negative = arith.constant -1 : index
  %0 = devmem.size %negative, %c0 scale 1
  %1 = devmem.bound %negative max 8
  %2 = devmem.bound %n max 8
  %looser = devmem.bound %2 max 9
  %tighter = devmem.bound %looser max 7
  devmem.require %ok, "kept"
  return
}
