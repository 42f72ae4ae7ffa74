// RUN: devmem-opt %s --devmem-import=memref-scope=auto | FileCheck %s

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @read(%in: memref<?xf32>) kernel {
      %i = gpu.thread_id x
      %x = memref.load %in[%i] : memref<?xf32>
      gpu.return
    }
  }

  func.func private @launch(%in: memref<?xf32>) {
    %c1 = arith.constant 1 : index
    gpu.launch_func @kernels::@read blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%in : memref<?xf32>)
    return
  }

  func.func private @onHost(memref<?xf32>)
  func.func private @onDevice(memref<?xf32> {devmem.scope = #devmem.scope<device>})

  // CHECK-LABEL: @who_touches
  // CHECK: devmem.alloc {{.*}} scope(host)
  // CHECK: devmem.alloc {{.*}} scope(device)
  // CHECK: devmem.alloc {{.*}} scope(managed)
  // CHECK: devmem.alloc {{.*}} scope(managed)
  // CHECK: devmem.alloc {{.*}} scope(device)
  // CHECK: devmem.copy {{.*}} scope(host) to {{.*}} scope(device)
  func.func @who_touches(%n: index) {
    %host = memref.alloc(%n) : memref<?xf32>
    %kernel = memref.alloc(%n) : memref<?xf32>
    %called = memref.alloc(%n) : memref<?xf32>
    %copied = memref.alloc(%n) : memref<?xf32>
    %marked = memref.alloc(%n) : memref<?xf32>
    gpu.memcpy %kernel, %host : memref<?xf32>, memref<?xf32>
    memref.copy %host, %copied : memref<?xf32> to memref<?xf32>
    call @onHost(%called) : (memref<?xf32>) -> ()
    call @onDevice(%marked) : (memref<?xf32>) -> ()
    call @launch(%kernel) : (memref<?xf32>) -> ()
    call @launch(%called) : (memref<?xf32>) -> ()
    call @launch(%copied) : (memref<?xf32>) -> ()
    return
  }

  // What is only read is not copied back, and what is marked is not copied.
  // CHECK-LABEL: @arguments
  // CHECK: %[[COPY:.*]] = devmem.alloc {{.*}} scope(device)
  // CHECK: devmem.copy %arg0 {{.*}} to %[[COPY]]
  // CHECK-NEXT: call @launch(%[[COPY]])
  // CHECK-NEXT: call @launch(%arg1)
  // CHECK-NEXT: return
  func.func @arguments(%plain: memref<?xf32>,
                       %marked: memref<?xf32> {devmem.scope = #devmem.scope<managed>}) {
    call @launch(%plain) : (memref<?xf32>) -> ()
    call @launch(%marked) : (memref<?xf32>) -> ()
    return
  }
}
