// A kernel casts a view that its function was given to the whole buffer.

// RUN: devmem-run %s --target=cuda --emit=pipeline 2>&1 | FileCheck %s
// CHECK: warning: this kernel casts a host buffer

memref.global "private" @g : memref<4xi32> = dense<[1,2,3,4]>
func.func private @f(%a: memref<2xi32, strided<[1], offset: 2>>, %o: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %w = memref.reinterpret_cast %a to offset: [0], sizes: [4], strides: [1] : memref<2xi32, strided<[1], offset: 2>> to memref<4xi32>
    %x = memref.load %w[%c1] : memref<4xi32>
    memref.store %x, %o[%c0] : memref<4xi32>
    gpu.terminator
  }
  return
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %g = memref.get_global @g : memref<4xi32>
  %o = memref.alloc() : memref<4xi32>
  %s = memref.subview %g[2][2][1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  call @f(%s, %o) : (memref<2xi32, strided<[1], offset: 2>>, memref<4xi32>) -> ()
  %r = memref.load %o[%c0] : memref<4xi32>
  return %r : i32
}
