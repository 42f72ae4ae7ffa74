// RUN: devmem-opt %s --devmem-import --devmem-plan | FileCheck %s
// RUN: devmem-opt %S/Inputs/two-streams.mlir --devmem-import --devmem-plan \
// RUN:   | FileCheck %s --check-prefix=TWO

// Nothing orders the first two buffers; the third follows both.
// TWO: devmem.alloc {{.*}} scope(device) {{.*}} memref<8388608xi8>

!buffer = memref<256xi32>

// CHECK-LABEL: @one_stream_shares
// CHECK: %[[ARENA:.*]] = devmem.alloc {{.*}} memref<1024xi8>
// CHECK: devmem.stream.synchronize
// CHECK-NEXT: devmem.dealloc {{.*}} %[[ARENA]]
func.func @one_stream_shares(%k: i32) {
  %t0 = gpu.wait async
  %a, %t1 = gpu.alloc async [%t0] () : !buffer
  %t2 = gpu.memset async [%t1] %a, %k : !buffer, i32
  %t3 = gpu.dealloc async [%t2] %a : !buffer
  %b, %t4 = gpu.alloc async [%t3] () : !buffer
  %t5 = gpu.memset async [%t4] %b, %k : !buffer, i32
  %t6 = gpu.dealloc async [%t5] %b : !buffer
  gpu.wait [%t6]
  return
}

// CHECK-LABEL: @synchronous_work_may_overtake
// CHECK: devmem.alloc {{.*}} memref<2048xi8>
func.func @synchronous_work_may_overtake(%k: i32) {
  %t0 = gpu.wait async
  %a, %t1 = gpu.alloc async [%t0] () : !buffer
  %t2 = gpu.memset async [%t1] %a, %k : !buffer, i32
  %t3 = gpu.dealloc async [%t2] %a : !buffer
  %b = gpu.alloc () : !buffer
  gpu.memset %b, %k : !buffer, i32
  gpu.dealloc %b : !buffer
  gpu.wait [%t3]
  return
}

// CHECK-LABEL: @a_fork_follows_only_what_came_before
// CHECK: devmem.alloc {{.*}} memref<2048xi8>
func.func @a_fork_follows_only_what_came_before(%k: i32) {
  %t0 = gpu.wait async
  %a, %t1 = gpu.alloc async [%t0] () : !buffer
  %t2 = gpu.memset async [%t1] %a, %k : !buffer, i32
  %t3 = gpu.dealloc async [%t2] %a : !buffer
  %u0 = gpu.wait async [%t1]
  %b, %u1 = gpu.alloc async [%u0] () : !buffer
  %u2 = gpu.memset async [%u1] %b, %k : !buffer, i32
  %u3 = gpu.dealloc async [%u2] %b : !buffer
  gpu.wait [%t3, %u3]
  return
}

// CHECK-LABEL: @a_wait_on_one_path_orders_nothing
// CHECK: devmem.alloc {{.*}} memref<2048xi8>
func.func @a_wait_on_one_path_orders_nothing(%k: i32, %waits: i1, %stream: !devmem.stream) {
  %device = arith.constant 0 : i32
  %a = devmem.alloc %device scope(device) inferred : !buffer
  %b = devmem.alloc %device scope(device) inferred : !buffer
  devmem.fill %a on %device scope(device) with %k stream(%stream) : !buffer
  scf.if %waits {
    devmem.stream.synchronize %stream
  }
  devmem.fill %b on %device scope(device) with %k : !buffer
  devmem.stream.synchronize %stream
  return
}

// The work is still running at the return, so its memory is freed on the stream.
// CHECK-LABEL: @callers_stream
// CHECK-COUNT-2: devmem.dealloc {{.*}} stream(%arg2)
func.func @callers_stream(%k: i32, %device: i32, %stream: !devmem.stream) {
  %a = devmem.alloc %device scope(device) stream(%stream) : !buffer
  %b = devmem.alloc %device scope(device) stream(%stream) : !buffer
  devmem.fill %a on %device scope(device) with %k stream(%stream) : !buffer
  devmem.fill %b on %device scope(device) with %k stream(%stream) : !buffer
  devmem.dealloc %device scope(device) stream(%stream) %a : !buffer
  devmem.dealloc %device scope(device) stream(%stream) %b : !buffer
  return
}
