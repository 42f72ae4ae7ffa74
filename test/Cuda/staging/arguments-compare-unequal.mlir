// One buffer that is passed twice has one address.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

func.func @f(%a: memref<4xi32>, %b: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %z = arith.constant 1 : i32
  %o = memref.alloc() : memref<4xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %x = memref.load %a[%c0] : memref<4xi32>
    memref.store %x, %o[%c0] : memref<4xi32>
    gpu.terminator
  }
  %r = memref.load %o[%c0] : memref<4xi32>
  %p = memref.extract_aligned_pointer_as_index %a : memref<4xi32> -> index
  %q = memref.extract_aligned_pointer_as_index %b : memref<4xi32> -> index
  %eq = arith.cmpi eq, %p, %q : index
  %s = arith.select %eq, %r, %z : i32
  return %s : i32
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %z = arith.constant 1 : i32
  %a = memref.alloc() : memref<4xi32>
  memref.store %v, %a[%c0] : memref<4xi32>
  %r = call @f(%a, %a) : (memref<4xi32>, memref<4xi32>) -> i32
  return %r : i32
}

