// RUN: devmem-opt %s --convert-devmem-to-openmp | FileCheck %s --implicit-check-not=devmem.

// CHECK-DAG: llvm.func @omp_target_alloc(i64, i32) -> (!llvm.ptr {llvm.noalias})
// CHECK-DAG: llvm.func internal @__devmem_pool_alloc({{.*}}) -> (!llvm.ptr {llvm.noalias}) attributes {no_inline
// CHECK-DAG: llvm.func weak @devmemOnFailure

// The vendor's calls are at the op, and the user's ops stay.
// CHECK-LABEL: func.func @raw
// CHECK: scf.if
// CHECK-NOT: ^bb
// CHECK: %[[BYTES:.*]] = llvm.mlir.constant(8 : i64)
// CHECK: %[[DEVICE:.*]] = llvm.call @__devmem_omp_device
// CHECK-NEXT: llvm.call @omp_target_alloc(%[[BYTES]], %[[DEVICE]])
// CHECK-NOT: ^bb
// CHECK: llvm.call @omp_target_free
func.func @raw(%device: i32, %flag: i1) {
  scf.if %flag {
    %p = devmem.target_allocmem %device : i32, i64
    devmem.target_freemem %device, %p : i32, i64
  }
  return
}

// CHECK-LABEL: func.func @pooled(%arg0: i32, %arg1: !llvm.ptr, %arg2: f32) {
// CHECK: llvm.call @__devmem_pool_alloc
// CHECK: llvm.addrspacecast {{.*}} to !llvm.ptr<1>
// CHECK: memref.store
// CHECK: %[[STATUS:.*]] = llvm.call @devmemPoolFree(%arg1,
// CHECK: llvm.call @__devmem_check_status(%{{.*}}, %[[STATUS]])
func.func @pooled(%device: i32, %pool: !devmem.pool<device, native>, %value: f32) {
  %b = devmem.alloc %device scope(device) from native %pool : memref<f32, 1>
  memref.store %value, %b[] : memref<f32, 1>
  devmem.dealloc %device scope(device) from native %pool %b : memref<f32, 1>
  return
}

// CHECK-LABEL: func.func private @nested_types(!async.value<!llvm.struct<(ptr, ptr, i64)>>, (!llvm.ptr) -> ())
func.func private @nested_types(!async.value<!devmem.storage<host>>, (!devmem.stream) -> ())

// Each module has its own helpers.
// CHECK-LABEL: module @inner
// CHECK: llvm.func @omp_get_num_devices
module @inner {
  func.func @count() -> i32 {
    %count = devmem.device_count
    return %count : i32
  }
}
