// An outlined kernel casts a view of an argument.

// RUN: devmem-opt %s --devmem-cuda-pipeline -o /dev/null 2>&1 | FileCheck %s
// CHECK: warning: this kernel casts a host buffer

!v = memref<2xi32, strided<[1], offset: 2>>
module attributes {gpu.container_module} {
gpu.module @kernels {
  gpu.func @k(%s: !v) kernel {
  %c0 = arith.constant 0 : index
    %w = memref.reinterpret_cast %s to offset: [0], sizes: [4], strides: [1] : !v to memref<4xi32>
    %x = memref.load %w[%c0] : memref<4xi32>
    memref.store %x, %s[%c0] : !v
    gpu.return
  }
}
func.func @f(%s: !v) {
  %c1 = arith.constant 1 : index
  gpu.launch_func @kernels::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%s : !v)
  return
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %a = memref.alloca() : memref<4xi32>
  memref.store %seven, %a[%c0] : memref<4xi32>
  %s = memref.subview %a[2] [2] [1] : memref<4xi32> to !v
  call @f(%s) : (!v) -> ()
  %r = memref.load %s[%c0] : !v
  return %r : i32
}
}
