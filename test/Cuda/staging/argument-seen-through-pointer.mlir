// A function sees its argument through a pointer.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

func.func @f(%a: memref<4xi32>, %p: !llvm.ptr) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %z = arith.constant 1 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %v, %a[%c0] : memref<4xi32>
    gpu.terminator
  }
  %r = llvm.load %p : !llvm.ptr -> i32
  return %r : i32
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant 7 : i32
  %z = arith.constant 1 : i32
  %a = memref.alloc() : memref<4xi32>
  memref.store %z, %a[%c0] : memref<4xi32>
  %i = memref.extract_aligned_pointer_as_index %a : memref<4xi32> -> index
  %j = arith.index_cast %i : index to i64
  %p = llvm.inttoptr %j : i64 to !llvm.ptr
  %r = call @f(%a, %p) : (memref<4xi32>, !llvm.ptr) -> i32
  return %r : i32
}

