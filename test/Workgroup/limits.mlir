// A kernel needs its arena of 1024 bytes, a global of 64 and the launch's 32.

// RUN: devmem-opt %s --devmem-cuda-pipeline=capacity=workgroup:1120 -o /dev/null
// RUN: not devmem-opt %s --devmem-cuda-pipeline='capacity=workgroup:1119 report=%t.json' 2>&1 \
// RUN:   | FileCheck %s -DNEED=1120 -DLIMIT='capacity is 1119'
// RUN: grep 'The kernel needs 1120 bytes of this memory, but capacity is 1119' %t.json
// RUN: not devmem-opt %s --devmem-memref-pipeline=capacity=3:1KiB 2>&1 \
// RUN:   | FileCheck %s -DNEED=1120 -DLIMIT='capacity is 1024'
// RUN: not devmem-opt %s --devmem-cuda-pipeline='capacity=workgroup:2KiB plan-workgroup=false' 2>&1 \
// RUN:   | FileCheck %s -DNEED=2144 -DLIMIT='capacity is 2048'
// RUN: sed 's|// REDUCE||' %s | not devmem-opt --devmem-cuda-pipeline=capacity=workgroup:1120 2>&1 | grep 'need 1248,'
// RUN: devmem-opt %s --devmem-cuda-pipeline=capacity=workgroup:2KiB:alignment=256 | grep 'llvm.align = 256'

// The host's budgets do not hold for it.
// RUN: devmem-opt %s --devmem-cuda-pipeline='max-buffer-bytes=0 max-workspace-bytes=0' -o /dev/null

// The limit is met, so no barrier is needed.
// RUN: grep -v 'gpu[.]barrier$' %s > %t.mlir
// RUN: devmem-opt %t.mlir --devmem-cuda-pipeline='capacity=workgroup:4KiB add-barriers=true' | not grep gpu.barrier
// RUN: devmem-opt %t.mlir --devmem-cuda-pipeline=add-barriers=true | grep -c gpu.barrier | grep -x 1

// A callee may wait for other threads.
// RUN: sed 's|// CALL||' %t.mlir | devmem-opt --devmem-cuda-pipeline=add-barriers=true --remarks-filter=devmem 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WAITS --implicit-check-not=gpu.barrier
// WAITS: remark: [Missed] NotShared {{.*}}so no barrier is added

!s = memref<256xf32, #gpu.address_space<workgroup>>
module attributes {gpu.container_module} {
  gpu.module @kernels {
    memref.global "private" @table : memref<16xf32, 3> = uninitialized
    func.func private @unknown()

    // CHECK: limits.mlir:[[@LINE+2]]:5: error: need [[NEED]], but [[LIMIT]]; for the workgroup memory of @k
    // CHECK: limits.mlir:[[@LINE+1]]:{{[0-9]+}}: note: this buffer holds 1024 of those bytes
    gpu.func @k(%v: f32) workgroup(%a: !s, %b: !s) kernel {
      %t = gpu.thread_id x
      %table = memref.get_global @table : memref<16xf32, 3>
      memref.store %v, %table[%t] : memref<16xf32, 3>
      memref.store %v, %a[%t] : !s
      // REDUCE %sum = gpu.all_reduce add %v {} : (f32) -> f32
      // CALL func.call @unknown() : () -> ()
      gpu.barrier
      memref.store %v, %b[%t] : !s
      gpu.return
    }
  }
  func.func @launch(%v: f32, %n: index) {
    %bytes = arith.constant 32 : i32
    gpu.launch_func @kernels::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
        dynamic_shared_memory_size %bytes args(%v : f32)
    return
  }
}
