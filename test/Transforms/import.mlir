// RUN: devmem-opt %s --split-input-file --devmem-import | FileCheck %s
// RUN: devmem-opt %s --split-input-file --devmem-import='memref-scope=managed device=2' \
// RUN:   | FileCheck %s --check-prefix=MANAGED
// RUN: devmem-opt %s --split-input-file --devmem-import=ownership=explicit \
// RUN:   | FileCheck %s --check-prefix=EXPLICIT
// RUN: devmem-opt %s --split-input-file --devmem-import=ownership=infer \
// RUN:   | FileCheck %s --check-prefix=INFER

// CHECK-LABEL: @with_frees
// CHECK: %[[B:.*]] = devmem.alloc %[[HOST:.*]] scope(host) (%arg0) alignment 128 : memref<?xf32, 1>
// CHECK: devmem.dealloc %[[HOST]] scope(host) %[[B]]
// MANAGED-LABEL: @with_frees
// MANAGED: devmem.alloc %c2_i32 scope(managed)
// MANAGED: devmem.dealloc %c2_i32 scope(managed)
// INFER-LABEL: @with_frees
// INFER: devmem.alloc {{.*}} inferred
// INFER-NEXT: return
func.func @with_frees(%n: index) {
  %b = memref.alloc(%n) {alignment = 128} : memref<?xf32, 1>
  memref.dealloc %b : memref<?xf32, 1>
  return
}

// -----

// CHECK-LABEL: @without_frees
// CHECK: devmem.alloc {{.*}} inferred
// EXPLICIT-LABEL: @without_frees
// EXPLICIT: devmem.alloc %{{.*}} scope(host) : memref<4xf32>
func.func @without_frees() {
  %b = memref.alloc() : memref<4xf32>
  return
}

// -----

// Each dialect decides for itself.
// CHECK-LABEL: @families
// CHECK: devmem.alloc %{{.*}} scope(host) : memref<4xf32>
// CHECK: devmem.alloc %{{.*}} scope(device) inferred : memref<8xf32>
func.func @families(%device: i32) {
  %a = memref.alloc() : memref<4xf32>
  %b = devmem.alloc %device scope(device) : memref<8xf32>
  memref.dealloc %a : memref<4xf32>
  return
}

// -----

// CHECK-LABEL: @shares_a_free_with_an_argument
// CHECK: memref.alloc
// CHECK: memref.dealloc
func.func @shares_a_free_with_an_argument(%given: memref<4xf32>, %which: i1) {
  %own = memref.alloc() : memref<4xf32>
  %either = arith.select %which, %own, %given : memref<4xf32>
  memref.dealloc %either : memref<4xf32>
  return
}

// A private function's free changes with its callers' allocations.
// CHECK-LABEL: @consume
// CHECK: devmem.dealloc
// CHECK-LABEL: @produce
// CHECK: devmem.alloc
func.func private @consume(%b: memref<4xf32>) {
  memref.dealloc %b : memref<4xf32>
  return
}
func.func @produce() {
  %b = memref.alloc() : memref<4xf32>
  call @consume(%b) : (memref<4xf32>) -> ()
  return
}

// Being lent to the same function does not tie two buffers.
// CHECK-LABEL: @one_leaves
// CHECK: devmem.alloc
// CHECK: memref.alloc
func.func private @look(memref<4xf32>)
func.func @one_leaves() -> memref<4xf32> {
  %stays = memref.alloc() : memref<4xf32>
  %leaves = memref.alloc() : memref<4xf32>
  call @look(%stays) : (memref<4xf32>) -> ()
  call @look(%leaves) : (memref<4xf32>) -> ()
  memref.dealloc %stays : memref<4xf32>
  return %leaves : memref<4xf32>
}

// -----

// CHECK-LABEL: @strided
// CHECK: %[[FLAT:.*]] = devmem.alloc {{.*}} : memref<116xi32>
// CHECK: memref.reinterpret_cast %[[FLAT]] to offset: [100], sizes: [4, 4], strides: [1, 4]
func.func @strided() {
  %b = memref.alloc() : memref<4x4xi32, strided<[1, 4], offset: 100>>
  return
}

// -----

// CHECK-LABEL: @called_from_a_kernel
// CHECK: memref.alloc() :
// CHECK-LABEL: @kernel
// CHECK: memref.alloc() :
func.func private @called_from_a_kernel() {
  %b = memref.alloc() : memref<4xf32>
  return
}
func.func @kernel(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
      threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %b = memref.alloc() : memref<4xf32>
    func.call @called_from_a_kernel() : () -> ()
    gpu.terminator
  }
  return
}

// -----

// A byte count and a shape describe the same memory.
// CHECK-LABEL: @openmp
// CHECK: %[[P:.*]] = devmem.target_allocmem %arg0 : i32, i8, %arg1 : i64 {devmem.temporary}
// CHECK: devmem.target_allocmem %arg0 : i32, f32, %arg2 : index
// CHECK: devmem.target_freemem %arg0, %[[P]] : i32, i64
func.func @openmp(%device: i32, %bytes: i64, %n: index) {
  %p = omp.target_allocmem %device : i32, i8(%bytes : i64), %n
  %q = omp.target_allocmem %device : i32, f32, %n
  omp.target_freemem %device, %p : i32, i64
  omp.target_freemem %device, %q : i32, i64
  return
}
