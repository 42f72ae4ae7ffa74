// RUN: %S/../Inputs/check.sh %s

// Once its address is taken, a buffer is live until its dealloc, whatever its last use.
// expect: 1
// expect: 2
!buf = memref<16xi32>
func.func @show(%m: !buf) {
  %c15 = arith.constant 15 : index
  %v = memref.load %m[%c15] : !buf
  vector.print %v : i32
  return
}
func.func @main() {
  %k1 = arith.constant 1 : i32
  %k2 = arith.constant 2 : i32
  %a = memref.alloc() : !buf
  linalg.fill ins(%k1 : i32) outs(%a : !buf)
  %address = memref.extract_aligned_pointer_as_index %a : !buf -> index
  %bits = arith.index_cast %address : index to i64
  %pointer = llvm.inttoptr %bits : i64 to !llvm.ptr
  %later = memref.alloc() : !buf
  linalg.fill ins(%k2 : i32) outs(%later : !buf)
  %v = llvm.load %pointer : !llvm.ptr -> i32
  vector.print %v : i32
  func.call @show(%later) : (!buf) -> ()
  memref.dealloc %later : !buf
  memref.dealloc %a : !buf
  return
}
