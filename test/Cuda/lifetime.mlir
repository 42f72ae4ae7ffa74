// RUN: devmem-opt %s --convert-devmem-to-cuda | %{to-llvm-ir} > %t.ll
// RUN: %{cc} -O2 -pthread %t.ll %S/Inputs/lifetime.c %{fake}/libcuda.so.1 -o %t
// RUN: %t 2>&1 | FileCheck %s

// CHECK: the child succeeded
// CHECK: error: CUDA cannot be used in a process that was forked after CUDA started
// CHECK: the child failed
// CHECK: released after the driver had shut down

func.func @allocate(%device: i32) -> i64 {
  %address = devmem.target_allocmem %device : i32, i64
  return %address : i64
}

func.func @release(%device: i32, %address: i64) {
  devmem.target_freemem %device, %address : i32, i64
  return
}
