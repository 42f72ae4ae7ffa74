// A callee returns a buffer and its address, which is used in a later block.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// CHECK: 7

func.func private @make(%size: memref<index>, %k: i32) -> (memref<?xi32>, index) {
  %n = memref.load %size[] : memref<index>
  %b = memref.alloc(%n) : memref<?xi32>
  linalg.fill ins(%k : i32) outs(%b : memref<?xi32>)
  %p = memref.extract_aligned_pointer_as_index %b : memref<?xi32> -> index
  return %b, %p : memref<?xi32>, index
}
func.func private @peek(%p: index) -> i32 {
  %i = arith.index_cast %p : index to i64
  %q = llvm.inttoptr %i : i64 to !llvm.ptr
  %v = llvm.load %q : !llvm.ptr -> i32
  return %v : i32
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %seven = arith.constant 7 : i32
  %nine = arith.constant 9 : i32
  %size = memref.alloca() : memref<index>
  memref.store %c4, %size[] : memref<index>
  %a, %pa = call @make(%size, %seven) : (memref<index>, i32) -> (memref<?xi32>, index)
  %first = memref.load %a[%c0] : memref<?xi32>
  %ok = arith.cmpi eq, %first, %seven : i32
  cf.cond_br %ok, ^go, ^stop
^stop:
  return
^go:
  %b, %pb = call @make(%size, %nine) : (memref<index>, i32) -> (memref<?xi32>, index)
  %v = call @peek(%pa) : (index) -> i32
  vector.print %v : i32
  return
}
