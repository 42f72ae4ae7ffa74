// A function reads its argument through an address that its caller took.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

func.func @f(%a: memref<4xi32>, %address: i64) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  gpu.launch blocks(%bx,%by,%bz) in (%gx=%c1,%gy=%c1,%gz=%c1) threads(%tx,%ty,%tz) in (%sx=%c1,%sy=%c1,%sz=%c1) {
    memref.store %seven, %a[%c0] : memref<4xi32>
    gpu.terminator
  }
  %p = llvm.inttoptr %address : i64 to !llvm.ptr
  %r = llvm.load %p : !llvm.ptr -> i32
  return %r : i32
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %a = memref.alloca() : memref<4xi32>
  memref.store %one, %a[%c0] : memref<4xi32>
  %i = memref.extract_aligned_pointer_as_index %a : memref<4xi32> -> index
  %address = arith.index_cast %i : index to i64
  %r = call @f(%a, %address) : (memref<4xi32>, i64) -> i32
  return %r : i32
}
