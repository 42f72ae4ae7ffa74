// A public function is given a strided view of device memory.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

func.func @f(%s: memref<2xi32, strided<[2]>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %z = arith.constant 1 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %v, %s[%c1] : memref<2xi32, strided<[2]>>
    gpu.terminator
  }
  return
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %z = arith.constant 1 : i32
  %c2 = arith.constant 2 : index
  %d = gpu.alloc () : memref<4xi32>
  gpu.memset %d, %z : memref<4xi32>, i32
  %s = memref.subview %d[0] [2] [2] : memref<4xi32> to memref<2xi32, strided<[2]>>
  call @f(%s) : (memref<2xi32, strided<[2]>>) -> ()
  %h = memref.alloc() : memref<4xi32>
  gpu.memcpy %h, %d : memref<4xi32>, memref<4xi32>
  %r = memref.load %h[%c2] : memref<4xi32>
  return %r : i32
}

