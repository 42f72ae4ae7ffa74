// Arenas whose size the launch gives. The driver faults on any byte beyond that.

// RUN: split-file %s %t --leading-lines

// Of three buffers of 8 words, two are live at once.
// RUN: %{cuda-run} %t/sized.mlir --pipeline-options=capacity=workgroup:64 | grep -x 14
// RUN: not %{cuda-run} %t/sized.mlir --pipeline-options=capacity=workgroup:63 2>&1 | FileCheck %s --check-prefix=LIMIT
// LIMIT: error: {{.*}}need 64, but capacity is 63; for the workgroup memory of a launch in @reverse

// An allocation that does not run takes nothing, however large it would be.
// RUN: %{cuda-run} %t/guarded.mlir --pipeline-options=capacity=workgroup:64 2>&1 | xargs | grep -x '5 0'

// CUDA refuses 64 KiB of static memory. The arena lies behind the launch's own 20 bytes.
// RUN: not %{cuda-run} %t/large.mlir --pipeline-options=plan-workgroup=false
// RUN: %{cuda-run} %t/large.mlir | grep -x 6
// RUN: devmem-opt %t/large.mlir --devmem-cuda-pipeline | FileCheck %s --check-prefix=LARGE
// RUN: devmem-opt %t/large.mlir --devmem-memref-pipeline | grep 'workgroup(.*memref<65536xi8'
// LARGE: memref.global @devmem_workgroup : memref<0xi8, 3> {alignment = 128 : i64}
// LARGE: %[[BYTES:.*]] = arith.constant 65664 : i32
// LARGE: dynamic_shared_memory_size %[[BYTES]]

// RUN: devmem-opt %t/unknown.mlir --devmem-declare-memories=capacity=workgroup:1KiB --devmem-plan=report=%t.json | FileCheck %s --check-prefix=OWN
// RUN: %{arenas} %t.json | FileCheck %s --check-prefix=UNKNOWN

//--- sized.mlir
!s = memref<?xi32, #gpu.address_space<workgroup>>
func.func private @reverse(%n: index, %out: memref<8xi16>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%t, %ty, %tz) in (%threads = %n, %sy = %c1, %sz = %c1) {
    %last = arith.subi %threads, %c1 : index
    %other = arith.subi %last, %t : index
    %own = arith.index_cast %t : index to i32
    %a = memref.alloc(%threads) : !s
    %b = memref.alloc(%n) : !s
    memref.store %own, %a[%t] : !s
    memref.store %own, %b[%other] : !s
    gpu.barrier
    %x = memref.load %a[%other] : !s
    gpu.barrier
    %size = gpu.block_dim x
    %c = memref.alloc(%size) : !s
    memref.store %x, %c[%t] : !s
    gpu.barrier
    %y = memref.load %b[%t] : !s
    %z = memref.load %c[%t] : !s
    %sum = arith.addi %y, %z : i32
    %short = arith.trunci %sum : i32 to i16
    memref.store %short, %out[%t] : memref<8xi16>
    gpu.terminator
  }
  return
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %out = memref.alloc() : memref<8xi16>
  call @reverse(%c8, %out) : (index, memref<8xi16>) -> ()
  %first = memref.load %out[%c0] : memref<8xi16>
  %result = arith.extui %first : i16 to i32
  return %result : i32
}

//--- guarded.mlir
!s = memref<?xi32, 3>
func.func private @run(%n: index, %threads: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0 : i32
  %five = arith.constant 5 : i32
  %out = memref.alloc(%threads) : memref<?xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%t, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    memref.store %zero, %out[%t] : memref<?xi32>
    %size = arith.ceildivui %n, %sx : index
    %fits = arith.cmpi ule, %n, %c64 : index
    scf.if %fits {
      %a = memref.alloc(%size) : !s
      memref.store %five, %a[%t] : !s
      gpu.barrier
      %x = memref.load %a[%c0] : !s
      memref.store %x, %out[%t] : memref<?xi32>
      // This free does not take the inference of frees from the host.
      memref.dealloc %a : !s
    }
    gpu.terminator
  }
  %first = memref.load %out[%c0] : memref<?xi32>
  vector.print %first : i32
  return
}
func.func @main() {
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  %huge = arith.constant 1000000 : index
  call @run(%c64, %c4) : (index, index) -> ()
  call @run(%huge, %c4) : (index, index) -> ()
  return
}

//--- large.mlir
!s = memref<16384xi32, #gpu.address_space<workgroup>>
module attributes {gpu.container_module} {
  gpu.module @kernels {
    memref.global @own : memref<0xi8, 3> {alignment = 16}
    gpu.func @k(%out: memref<i32>) workgroup(%a: !s, %b: !s) kernel {
      %c0 = arith.constant 0 : index
      %last = arith.constant 16383 : index
      %two = arith.constant 2 : i32
      %three = arith.constant 3 : i32
      %t = gpu.block_id x
      %bytes = memref.get_global @own : memref<0xi8, 3>
      %own = memref.view %bytes[%c0][] : memref<0xi8, 3> to memref<5xi32, 3>
      memref.store %two, %own[%t] : memref<5xi32, 3>
      memref.store %three, %a[%t] : !s
      gpu.barrier
      %x = memref.load %a[%t] : !s
      gpu.barrier
      memref.store %x, %b[%last] : !s
      gpu.barrier
      %y = memref.load %b[%last] : !s
      %z = memref.load %own[%t] : memref<5xi32, 3>
      %product = arith.muli %y, %z : i32
      memref.store %product, %out[] : memref<i32>
      gpu.return
    }
  }
  func.func @main() -> i32 {
    %c1 = arith.constant 1 : index
    %bytes = arith.constant 20 : i32
    %out = memref.alloc() : memref<i32>
    gpu.launch_func @kernels::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        dynamic_shared_memory_size %bytes args(%out : memref<i32>)
    %result = memref.load %out[] : memref<i32>
    return %result : i32
  }
}

//--- unknown.mlir
!s = memref<?xi32, 3>
gpu.module @kernels {
  // With no launch in sight, only a bound will do.
  // UNKNOWN-DAG: unlaunched: 64 of 64
  // UNKNOWN-DAG: unlaunched: its size has no bound, and cannot be left to the launch
  gpu.func @unlaunched(%n: index, %v: i32) kernel {
    %c16 = arith.constant 16 : index
    %few = arith.minui %n, %c16 : index
    %a = memref.alloc(%few) : !s
    %b = memref.alloc(%n) : !s
    %t = gpu.thread_id x
    memref.store %v, %a[%t] : !s
    memref.store %v, %b[%t] : !s
    gpu.return
  }
}

// UNKNOWN-DAG: own_size: its size has no bound, and cannot be left to the launch
// OWN-LABEL: func @own_size
// OWN: devmem.bound %{{.*}} max 1024 limit "capacity"
// OWN-NEXT: gpu.launch {{.*}} dynamic_shared_memory_size %arg1
func.func @own_size(%n: index, %bytes: i32) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
      threads(%t, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) dynamic_shared_memory_size %bytes {
    %a = memref.alloc(%n) : !s
    memref.store %bytes, %a[%t] : !s
    gpu.terminator
  }
  return
}
