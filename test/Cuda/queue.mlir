// A call's work goes on one stream, and the host waits only where it could tell.

// RUN: rm -rf %t && split-file %s %t
// DEFINE: %{name} =
// DEFINE: %{check} = devmem-run --target=stock %t/%{name}.mlir > %t/expected \
// DEFINE:   && env FAKE_CUDA_TRACE=1 %{cuda-run} %t/%{name}.mlir 2> %t/trace | diff %t/expected - \
// DEFINE:   && grep 'Launch\|Memcpy\|Synchronize' %t/trace | FileCheck %s --check-prefix=%{name}

// The counter is the host's own, and the sum is read once.
// REDEFINE: %{name} = LOOP
// RUN: %{check}
// LOOP-COUNT-4: cuLaunchKernel
// LOOP-NEXT: cuStreamSynchronize -> 0
// LOOP-NOT: {{.}}

// A global goes over once for the loop, and once more after the host has changed it.
// REDEFINE: %{name} = GLOBAL
// RUN: %{check}
// GLOBAL: host-to-device
// GLOBAL-NEXT: cuStreamSynchronize
// GLOBAL-NEXT: cuLaunchKernel
// GLOBAL-NEXT: cuLaunchKernel
// GLOBAL-NEXT: cuLaunchKernel
// GLOBAL-NEXT: cuStreamSynchronize
// GLOBAL-NEXT: device-to-host
// GLOBAL: host-to-device
// GLOBAL: device-to-host
// GLOBAL-NOT: Memcpy

// What one call of a public function leaves on the device, the next finds there.
// REDEFINE: %{name} = CALLS
// RUN: %{check}
// CALLS-NOT: Memcpy

// The pass by itself, and its ops on another target.
// RUN: devmem-opt %t/ops.mlir --devmem-queue-work | FileCheck %s
// CHECK: devmem.queue.stream
// CHECK: gpu.launch async
// CHECK: devmem.queue.wait
// CHECK-NEXT: call @external
// CHECK-NEXT: call @external
// CHECK-NEXT: devmem.queue.leave
// RUN: not devmem-opt %t/ops.mlir --devmem-queue-work --convert-devmem-to-openmp 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OTHER
// OTHER: can be lowered only to CUDA

// Without the queue each kernel has a stream of its own.
// RUN: env FAKE_CUDA_TRACE=1 %{cuda-run} %t/LOOP.mlir --pipeline-options=queue=false 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OFF
// OFF-COUNT-4: cuStreamCreate

//--- LOOP.mlir
func.func @main() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1 : i32
  %x = memref.alloc() : memref<64xi32>
  %counter = memref.alloc() : memref<i32>
  memref.store %one, %counter[] : memref<i32>
  linalg.fill ins(%one : i32) outs(%x : memref<64xi32>)
  scf.for %i = %c0 to %c3 step %c1 {
    linalg.add ins(%x, %x : memref<64xi32>, memref<64xi32>) outs(%x : memref<64xi32>)
    %old = memref.load %counter[] : memref<i32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %counter[] : memref<i32>
  }
  %sum = memref.load %x[%c3] : memref<64xi32>
  %count = memref.load %counter[] : memref<i32>
  return %sum, %count : i32, i32
}

//--- GLOBAL.mlir
memref.global "private" @state : memref<4xi32> = dense<[1, 2, 3, 4]>
func.func @main() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %x = memref.get_global @state : memref<4xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    linalg.add ins(%x, %x : memref<4xi32>, memref<4xi32>) outs(%x : memref<4xi32>)
  }
  %last = memref.load %x[%c3] : memref<4xi32>
  memref.store %last, %x[%c0] : memref<4xi32>
  linalg.mul ins(%x, %x : memref<4xi32>, memref<4xi32>) outs(%x : memref<4xi32>)
  %first = memref.load %x[%c0] : memref<4xi32>
  return %first, %last : i32, i32
}

//--- CALLS.mlir
func.func @twice(%x: memref<64xi32>) -> memref<64xi32> {
  %y = memref.alloc() : memref<64xi32>
  linalg.add ins(%x, %x : memref<64xi32>, memref<64xi32>) outs(%y : memref<64xi32>)
  return %y : memref<64xi32>
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %a = memref.alloc() : memref<64xi32>
  linalg.fill ins(%one : i32) outs(%a : memref<64xi32>)
  %b = call @twice(%a) : (memref<64xi32>) -> memref<64xi32>
  %c = call @twice(%b) : (memref<64xi32>) -> memref<64xi32>
  %value = memref.load %c[%c0] : memref<64xi32>
  return %value : i32
}

//--- ops.mlir
func.func private @external()
func.func @f() {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    gpu.terminator
  }
  call @external() : () -> ()
  call @external() : () -> ()
  return
}
