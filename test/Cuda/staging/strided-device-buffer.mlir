// A strided view that is copied back may be a global, or on the device.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

memref.global "private" @g : memref<4xi32> = dense<[1,2,3,4]>
func.func private @f(%x: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %s = memref.subview %x[0][2][2] : memref<4xi32> to memref<2xi32, strided<[2]>>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %v, %s[%c0] : memref<2xi32, strided<[2]>>
    gpu.terminator
  }
  return
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %g = memref.get_global @g : memref<4xi32>
  %b = gpu.alloc () : memref<4xi32>
  call @f(%g) : (memref<4xi32>) -> ()
  call @f(%b) : (memref<4xi32>) -> ()
  %h = memref.alloc() : memref<4xi32>
  gpu.memcpy %h, %b : memref<4xi32>, memref<4xi32>
  %r = memref.load %h[%c0] : memref<4xi32>
  gpu.dealloc %b : memref<4xi32>
  return %r : i32
}
