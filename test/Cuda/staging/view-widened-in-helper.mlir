// A function that a kernel calls casts a view to the whole buffer.

// RUN: devmem-run %s --target=cuda --emit=pipeline 2>&1 | FileCheck %s
// CHECK: warning: this kernel casts a host buffer

func.func private @before(%s: memref<2xi32, strided<[1], offset: 2>>) -> i32 {
  %c1 = arith.constant 1 : index
  %w = memref.reinterpret_cast %s to offset: [0], sizes: [4], strides: [1] : memref<2xi32, strided<[1], offset: 2>> to memref<4xi32>
  %x = memref.load %w[%c1] : memref<4xi32>
  return %x : i32
}
func.func private @f(%s: memref<2xi32, strided<[1], offset: 2>>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %z = arith.constant 1 : i32
  %o = memref.alloc() : memref<4xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %x = func.call @before(%s) : (memref<2xi32, strided<[1], offset: 2>>) -> i32
    memref.store %x, %o[%c0] : memref<4xi32>
    gpu.terminator
  }
  %r = memref.load %o[%c0] : memref<4xi32>
  return %r : i32
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %z = arith.constant 1 : i32
  %a = memref.alloca() : memref<4xi32>
  memref.store %v, %a[%c1] : memref<4xi32>
  %s = memref.subview %a[2] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  %r = call @f(%s) : (memref<2xi32, strided<[1], offset: 2>>) -> i32
  return %r : i32
}

