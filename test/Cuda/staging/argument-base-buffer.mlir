// A function reads the base buffer of a view that it was given.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %z = arith.constant 1 : i32
  %a = memref.alloca() : memref<4xi32>
  memref.store %v, %a[%c0] : memref<4xi32>
  %s = memref.subview %a[2] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  %r = call @f(%s) : (memref<2xi32, strided<[1], offset: 2>>) -> i32
  return %r : i32
}
func.func @f(%s: memref<2xi32, strided<[1], offset: 2>>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %z = arith.constant 1 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %z, %s[%c0] : memref<2xi32, strided<[1], offset: 2>>
    gpu.terminator
  }
  %b, %off, %n, %st = memref.extract_strided_metadata %s : memref<2xi32, strided<[1], offset: 2>> -> memref<i32>, index, index, index
  %r = memref.load %b[] : memref<i32>
  return %r : i32
}

