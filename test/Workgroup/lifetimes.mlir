// How long buffers of 256 bytes live.

// RUN: devmem-opt %s --allow-unregistered-dialect --devmem-plan=report=%t.json -o %t.mlir \
// RUN:   --remarks-filter=devmem 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %{arenas} %t.json | FileCheck %s
// RUN: grep -c '^ *gpu.barrier' %s > %t.barriers
// RUN: grep -c '^ *gpu.barrier' %t.mlir | diff %t.barriers -

!s = memref<64xf32, #gpu.address_space<workgroup>>

gpu.module @kernels {
// CHECK-DAG: {{^}}refilled: 256 of 512
gpu.func @refilled(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    memref.store %v, %a[%t] : !s
    gpu.barrier
    %x1 = memref.load %a[%n] : !s
    gpu.barrier
    memref.store %v, %b[%t] : !s
    gpu.barrier
    %x2 = memref.load %b[%n] : !s
    gpu.barrier
  }
  gpu.return
}

// The next iteration writes %a while a slow thread reads %b.
// CHECK-DAG: {{^}}back_edge: 512 of 512
gpu.func @back_edge(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    memref.store %v, %a[%t] : !s
    gpu.barrier
    %x3 = memref.load %a[%n] : !s
    gpu.barrier
    memref.store %v, %b[%t] : !s
    gpu.barrier
    %x4 = memref.load %b[%n] : !s
  }
  gpu.return
}

// In the next four, %a may hold what an earlier iteration wrote.
// CHECK-DAG: {{^}}other_elements: 512 of 512
gpu.func @other_elements(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %at = arith.addi %t, %i : index
    memref.store %v, %a[%at] : !s
    gpu.barrier
    %x5 = memref.load %a[%n] : !s
    gpu.barrier
    memref.store %v, %b[%t] : !s
    gpu.barrier
    %x6 = memref.load %b[%n] : !s
    gpu.barrier
  }
  gpu.return
}

// CHECK-DAG: {{^}}guarded_fill: 512 of 512
gpu.func @guarded_fill(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %first = arith.cmpi eq, %i, %c0 : index
    scf.if %first {
      memref.store %v, %a[%t] : !s
    }
    gpu.barrier
    %x7 = memref.load %a[%n] : !s
    gpu.barrier
    memref.store %v, %b[%t] : !s
    gpu.barrier
    %x8 = memref.load %b[%n] : !s
    gpu.barrier
  }
  gpu.return
}

// CHECK-DAG: {{^}}read_first: 512 of 512
gpu.func @read_first(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %x9 = memref.load %a[%n] : !s
    gpu.barrier
    memref.store %v, %a[%t] : !s
    gpu.barrier
    memref.store %v, %b[%t] : !s
    gpu.barrier
    %x10 = memref.load %b[%n] : !s
    gpu.barrier
  }
  gpu.return
}

// CHECK-DAG: {{^}}written_later: 512 of 512
gpu.func @written_later(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    memref.store %v, %a[%t] : !s
    gpu.barrier
    %x11 = memref.load %a[%n] : !s
    gpu.barrier
    memref.store %v, %a[%n] : !s
    gpu.barrier
    memref.store %v, %b[%t] : !s
    gpu.barrier
    %x12 = memref.load %b[%n] : !s
    gpu.barrier
  }
  gpu.return
}

// CHECK-DAG: {{^}}updated: 256 of 512
gpu.func @updated(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %few = arith.cmpi ult, %t, %n : index
  scf.for %i = %c0 to %n step %c1 {
    memref.store %v, %a[%t] : !s
    gpu.barrier
    %x13 = memref.load %a[%n] : !s
    gpu.barrier
    scf.if %few {
      memref.store %v, %a[%t] : !s
    }
    gpu.barrier
    %x14 = memref.load %a[%n] : !s
    gpu.barrier
    memref.store %v, %b[%t] : !s
    gpu.barrier
    %x15 = memref.load %b[%n] : !s
    gpu.barrier
  }
  gpu.return
}

// CHECK-DAG: {{^}}padded: 256 of 512
gpu.func @padded(%v: f32, %zero: f32, %n: index) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  scf.for %i = %n to %n step %n {
    %inside = arith.cmpi ult, %t, %i : index
    scf.if %inside {
      memref.store %v, %a[%t] : !s
    } else {
      memref.store %zero, %a[%t] : !s
    }
    gpu.barrier
    %x = memref.load %a[%n] : !s
    gpu.barrier
    memref.store %x, %b[%t] : !s
    gpu.barrier
  }
  gpu.return
}

// The thread that fills may first wait for the others to read.
// CHECK-DAG: {{^}}filled_late: 512 of 512
// REMARK: remark: [Missed] NotShared {{.*}}Function=filled_late {{.*}}lives through the whole loop
gpu.func @filled_late(%v: f32, %n: index, %id: i32) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %fills = arith.cmpi eq, %t, %n : index
  scf.for %i = %n to %n step %n {
    scf.if %fills {
      nvvm.barrier id = %id
      memref.store %v, %a[%n] : !s
    }
    %x = memref.load %a[%n] : !s
    scf.if %fills {
    } else {
      nvvm.barrier id = %id
    }
    gpu.barrier
    memref.store %x, %b[%t] : !s
    gpu.barrier
  }
  gpu.return
}

// CHECK-DAG: {{^}}allocated_in_loop: 256 of 512
gpu.func @allocated_in_loop(%v: f32, %n: index, %all: i1) workgroup(%b: !s) kernel {
  %t = gpu.thread_id x
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.alloc() : !s
    memref.store %v, %a[%i] : !s
    gpu.barrier
    %x16 = memref.load %a[%n] : !s
    memref.dealloc %a : !s
    gpu.barrier
    memref.store %v, %b[%t] : !s
    gpu.barrier
    %x17 = memref.load %b[%n] : !s
    gpu.barrier
  }
  gpu.return
}

// REMARK: warning: this buffer gets no workgroup memory, since no barrier parts it
// CHECK-DAG: {{^}}meets_itself: no barrier parts it from the next iteration's buffer
gpu.func @meets_itself(%v: f32, %n: index, %all: i1) kernel {
  %t = gpu.thread_id x
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.alloc() : !s
    memref.store %v, %a[%t] : !s
    gpu.barrier
    %x18 = memref.load %a[%n] : !s
  }
  gpu.return
}

// CHECK-DAG: {{^}}carried: it is allocated in a loop, and may outlive its iteration
gpu.func @carried(%v: f32, %n: index, %all: i1) workgroup(%b: !s) kernel {
  %t = gpu.thread_id x
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%old = %b) -> !s {
    %a = memref.alloc() : !s
    memref.store %v, %a[%t] : !s
    gpu.barrier
    %x19 = memref.load %old[%n] : !s
    gpu.barrier
    scf.yield %a : !s
  }
  gpu.return
}

// CHECK-DAG: {{^}}alias: 512 of 512
gpu.func @alias(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %either = arith.select %all, %a, %b : !s
  memref.store %v, %a[%t] : !s
  gpu.barrier
  %x20 = memref.load %a[%n] : !s
  gpu.barrier
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x21 = memref.load %b[%n] : !s
  %x22 = memref.load %either[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}call: 256 of 512
gpu.func @call(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  func.call @touch(%a) : (!s) -> ()
  gpu.barrier
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x23 = memref.load %b[%n] : !s
  gpu.return
}

func.func private @touch(%m: !s) {
  return
}

// CHECK-DAG: {{^}}unknown_op: 512 of 512
gpu.func @unknown_op(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  "some.op"(%a) : (!s) -> ()
  gpu.barrier
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x24 = memref.load %b[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}address: 512 of 512
gpu.func @address(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %p = memref.extract_aligned_pointer_as_index %a : !s -> index
  "some.op"(%p) : (index) -> ()
  gpu.barrier
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x25 = memref.load %b[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}copy: 256 of 512
gpu.func @copy(%v: f32, %n: index, %all: i1, %g: memref<64xf32>) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %copy = nvgpu.device_async_copy %g[%t], %a[%t], 1 : memref<64xf32> to !s
  %group = nvgpu.device_async_create_group %copy
  nvgpu.device_async_wait %group
  gpu.barrier
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x26 = memref.load %b[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}copy_running: 512 of 512
gpu.func @copy_running(%v: f32, %n: index, %all: i1, %g: memref<64xf32>) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %copy = nvgpu.device_async_copy %g[%t], %a[%t], 1 : memref<64xf32> to !s
  %group = nvgpu.device_async_create_group %copy
  gpu.barrier
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x27 = memref.load %b[%n] : !s
  nvgpu.device_async_wait %group
  gpu.return
}

// CHECK-DAG: {{^}}copy_waited_after_barrier: 512 of 512
gpu.func @copy_waited_after_barrier(%v: f32, %n: index, %all: i1, %g: memref<64xf32>) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %copy = nvgpu.device_async_copy %g[%t], %a[%t], 1 : memref<64xf32> to !s
  %group = nvgpu.device_async_create_group %copy
  gpu.barrier
  nvgpu.device_async_wait %group
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x28 = memref.load %b[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}copy_uncommitted: 512 of 512
gpu.func @copy_uncommitted(%v: f32, %n: index, %all: i1, %g: memref<64xf32>) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %copy = nvgpu.device_async_copy %g[%t], %a[%t], 1 : memref<64xf32> to !s
  nvgpu.device_async_wait %copy
  gpu.barrier
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x29 = memref.load %b[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}copy_partly_waited: 512 of 512
gpu.func @copy_partly_waited(%v: f32, %n: index, %all: i1, %g: memref<64xf32>) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %copy = nvgpu.device_async_copy %g[%t], %a[%t], 1 : memref<64xf32> to !s
  %group = nvgpu.device_async_create_group %copy
  nvgpu.device_async_wait %group {numGroups = 1 : i32}
  gpu.barrier
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x30 = memref.load %b[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}copy_waited_by_some: 512 of 512
gpu.func @copy_waited_by_some(%v: f32, %n: index, %all: i1, %g: memref<64xf32>) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %few = arith.cmpi ult, %t, %n : index
  %copy = nvgpu.device_async_copy %g[%t], %a[%t], 1 : memref<64xf32> to !s
  %group = nvgpu.device_async_create_group %copy
  scf.if %few {
    nvgpu.device_async_wait %group
  }
  gpu.barrier
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x31 = memref.load %b[%n] : !s
  gpu.return
}

// Its effects say that it writes, and not that it goes on writing.
// CHECK-DAG: {{^}}vendor_transfer: 512 of 512
gpu.func @vendor_transfer(%v: f32, %n: index, %all: i1, %g: memref<64xf32>) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  amdgpu.gather_to_lds %g[%t], %a[%n] : f32, memref<64xf32>, !s
  gpu.barrier
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x32 = memref.load %b[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}matrices: 512 of 1024
gpu.func @matrices(%n: index, %v: vector<8xf16>)
    workgroup(%a: memref<16x16xf16, 3>, %b: memref<16x16xf16, 3>) kernel {
  scf.for %i = %n to %n step %n {
    vector.transfer_write %v, %a[%n, %n] : vector<8xf16>, memref<16x16xf16, 3>
    gpu.barrier
    %m = gpu.subgroup_mma_load_matrix %a[%n, %n] {leadDimension = 16 : index}
        : memref<16x16xf16, 3> -> !gpu.mma_matrix<16x16xf16, "COp">
    gpu.barrier
    gpu.subgroup_mma_store_matrix %m, %b[%n, %n] {leadDimension = 16 : index}
        : !gpu.mma_matrix<16x16xf16, "COp">, memref<16x16xf16, 3>
    gpu.barrier
    %x = nvgpu.ldmatrix %b[%n, %n] {transpose = false, numTiles = 4 : i32}
        : memref<16x16xf16, 3> -> vector<4x2xf16>
    gpu.barrier
  }
  gpu.return
}

// CHECK-DAG: {{^}}shared_free: it is freed by an op that may also free other buffers
gpu.func @shared_free(%v: f32, %n: index, %all: i1) kernel {
  %t = gpu.thread_id x
  %a = memref.alloc() : !s
  %b = memref.alloc() : !s
  memref.store %v, %a[%t] : !s
  gpu.barrier
  %x33 = memref.load %a[%n] : !s
  gpu.barrier
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x34 = memref.load %b[%n] : !s
  %either = arith.select %all, %a, %b : !s
  memref.dealloc %either : !s
  gpu.return
}

// CHECK-DAG: {{^}}distinct: the program relies on it being an allocation of its own
gpu.func @distinct(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %c, %d = memref.distinct_objects %a, %b : !s, !s
  memref.store %v, %a[%t] : !s
  gpu.barrier
  %x35 = memref.load %a[%n] : !s
  gpu.barrier
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x36 = memref.load %b[%n] : !s
  gpu.return
}
}
