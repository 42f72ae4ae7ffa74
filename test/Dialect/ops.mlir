// RUN: devmem-opt %s | devmem-opt | FileCheck %s
// RUN: devmem-opt %s --mlir-print-op-generic | devmem-opt | FileCheck %s
// RUN: devmem-opt %s --emit-bytecode | devmem-opt | FileCheck %s

// CHECK-LABEL: @raw
func.func @raw(%device: i32, %wide: i64, %n: index, %m: i8, %s: !devmem.stream) {
  // CHECK-NEXT: %0 = devmem.target_allocmem %arg0 : i32, i64{{$}}
  // CHECK-NEXT: devmem.target_freemem %arg0, %0 : i32, i64{{$}}
  %0 = devmem.target_allocmem %device : i32, i64
  devmem.target_freemem %device, %0 : i32, i64
  // CHECK-NEXT: devmem.target_allocmem %arg1 : i64, vector<4xf32>, %arg2, %arg3 : index, i8{{$}}
  %1 = devmem.target_allocmem %wide scope(device) : i64, vector<4xf32>, %n, %m : index, i8
  // CHECK-NEXT: devmem.target_allocmem %arg0 scope(managed) stream(%arg4) may_fail : i32, !llvm.struct<(i8, i64)> {tag}
  // CHECK-NEXT: devmem.target_freemem %arg0, %2 scope(managed) stream(%arg4) : i32, i64
  %2 = devmem.target_allocmem %device scope(managed) stream(%s) may_fail : i32, !llvm.struct<(i8, i64)> {tag}
  devmem.target_freemem %device, %2 scope(managed) stream(%s) : i32, i64
  // CHECK-NEXT: devmem.target_memcpy %1 on %arg0 to %2 on %arg0 scope(pinned), %arg2 stream(%arg4)
  // CHECK-NEXT: devmem.target_memset %1 on %arg0 scope(host) with %arg3, %arg2 stream(%arg4) : i8
  devmem.target_memcpy %1 on %device to %2 on %device scope(pinned), %n stream(%s)
  devmem.target_memset %1 on %device scope(host) with %m, %n stream(%s) : i8
  return
}

// CHECK-LABEL: @pools
func.func @pools(%device: i32, %a: index, %b: index) {
  // CHECK-NEXT: devmem.pool.create %arg0 naive limit %arg1 max_allocation %arg2 initial %arg1 release_threshold %arg2 zero_fill : !devmem.pool<pinned>
  %0 = devmem.pool.create %device naive zero_fill release_threshold %b initial %a max_allocation %b limit %a : !devmem.pool<pinned>
  // CHECK-NEXT: devmem.pool.default %arg0 : !devmem.pool<managed, native>
  %1 = devmem.pool.default %device native : !devmem.pool<managed, native>
  // CHECK-NEXT: devmem.pool.stat %0, vendor_frees : !devmem.pool<pinned>
  %2 = devmem.pool.stat %0, vendor_frees : !devmem.pool<pinned>
  // CHECK-NEXT: devmem.alloc %arg0 scope(managed) from native %1 (%arg1, %arg2) alignment 256 inferred : memref<?x?xf32, 1>
  %3 = devmem.alloc %device scope(managed) from native %1 (%a, %b) alignment 256 inferred : memref<?x?xf32, 1>
  // CHECK-NEXT: devmem.alloc %arg0 scope(pinned) from %0 : memref<f32>
  %4 = devmem.alloc %device scope(pinned) from %0 () : memref<f32>
  return
}

// CHECK: @marks(memref<*xf32> {devmem.scope = #devmem.scope<pinned>}) -> (tensor<4xf32> {devmem.scope = #devmem.scope<device>})
func.func private @marks(memref<*xf32> {devmem.scope = #devmem.scope<pinned>})
    -> (tensor<4xf32> {devmem.scope = #devmem.scope<device>})
