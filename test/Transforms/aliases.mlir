// Fill A, alias it, fill a B of the same size, read the alias.
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --ownership=infer | FileCheck %s --match-full-lines
// CHECK-COUNT-9: 1
// CHECK-NOT: {{.}}

!buf = memref<16xi32>
!descriptor = !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
func.func private @show(%m: !buf) {
  %c15 = arith.constant 15 : index
  %v = memref.load %m[%c15] : !buf
  vector.print %v : i32
  return
}
func.func private @fill(%m: !buf, %v: i32) {
  linalg.fill ins(%v : i32) outs(%m : !buf)
  return
}
func.func private @pass(%m: !buf) -> !buf {
  return %m : !buf
}
func.func private @clobber() {
  %k2 = arith.constant 2 : i32
  %b = memref.alloc() : !buf
  call @fill(%b, %k2) : (!buf, i32) -> ()
  memref.dealloc %b : !buf
  return
}

func.func @by_cast(%k1: i32, %yes: i1, %other: !buf) {
  %a = memref.alloc() : !buf
  call @fill(%a, %k1) : (!buf, i32) -> ()
  %x = memref.cast %a : !buf to memref<*xi32>
  call @clobber() : () -> ()
  %alias = memref.cast %x : memref<*xi32> to !buf
  call @show(%alias) : (!buf) -> ()
  memref.dealloc %a : !buf
  return
}

func.func @by_subview(%k1: i32, %yes: i1, %other: !buf) {
  %a = memref.alloc() : !buf
  call @fill(%a, %k1) : (!buf, i32) -> ()
  %alias = memref.subview %a[0] [16] [1] : !buf to !buf
  call @clobber() : () -> ()
  call @show(%alias) : (!buf) -> ()
  memref.dealloc %a : !buf
  return
}

func.func @by_reshape(%k1: i32, %yes: i1, %other: !buf) {
  %a = memref.alloc() : !buf
  call @fill(%a, %k1) : (!buf, i32) -> ()
  %x = memref.expand_shape %a [[0, 1]] output_shape [4, 4] : !buf into memref<4x4xi32>
  call @clobber() : () -> ()
  %alias = memref.collapse_shape %x [[0, 1]] : memref<4x4xi32> into !buf
  call @show(%alias) : (!buf) -> ()
  memref.dealloc %a : !buf
  return
}

func.func @by_select(%k1: i32, %yes: i1, %other: !buf) {
  %a = memref.alloc() : !buf
  call @fill(%a, %k1) : (!buf, i32) -> ()
  %alias = arith.select %yes, %a, %other : !buf
  call @clobber() : () -> ()
  call @show(%alias) : (!buf) -> ()
  memref.dealloc %a : !buf
  return
}

func.func @by_branch(%k1: i32, %yes: i1, %other: !buf) {
  %a = memref.alloc() : !buf
  call @fill(%a, %k1) : (!buf, i32) -> ()
  %alias = scf.if %yes -> !buf {
    scf.yield %a : !buf
  } else {
    scf.yield %other : !buf
  }
  call @clobber() : () -> ()
  call @show(%alias) : (!buf) -> ()
  memref.dealloc %a : !buf
  return
}

func.func @by_call(%k1: i32, %yes: i1, %other: !buf) {
  %a = memref.alloc() : !buf
  call @fill(%a, %k1) : (!buf, i32) -> ()
  %alias = call @pass(%a) : (!buf) -> !buf
  call @clobber() : () -> ()
  call @show(%alias) : (!buf) -> ()
  memref.dealloc %a : !buf
  return
}

func.func @by_memory(%k1: i32, %yes: i1, %other: !buf) {
  %a = memref.alloc() : !buf
  call @fill(%a, %k1) : (!buf, i32) -> ()
  %box = memref.alloca() : memref<!buf>
  memref.store %a, %box[] : memref<!buf>
  call @clobber() : () -> ()
  %alias = memref.load %box[] : memref<!buf>
  call @show(%alias) : (!buf) -> ()
  memref.dealloc %a : !buf
  return
}

func.func @by_unknown_op(%k1: i32, %yes: i1, %other: !buf) {
  %a = memref.alloc() : !buf
  call @fill(%a, %k1) : (!buf, i32) -> ()
  %x = builtin.unrealized_conversion_cast %a : !buf to !descriptor
  call @clobber() : () -> ()
  %alias = builtin.unrealized_conversion_cast %x : !descriptor to !buf
  call @show(%alias) : (!buf) -> ()
  memref.dealloc %a : !buf
  return
}

func.func @by_pointer(%k1: i32, %yes: i1, %other: !buf) {
  %a = memref.alloc() : !buf
  call @fill(%a, %k1) : (!buf, i32) -> ()
  %address = memref.extract_aligned_pointer_as_index %a : !buf -> index
  %bits = arith.index_cast %address : index to i64
  %pointer = llvm.inttoptr %bits : i64 to !llvm.ptr
  call @clobber() : () -> ()
  %v = llvm.load %pointer : !llvm.ptr -> i32
  vector.print %v : i32
  memref.dealloc %a : !buf
  return
}

func.func @main() {
  %k1 = arith.constant 1 : i32
  %yes = arith.constant true
  %other = memref.alloca() : !buf
  call @by_cast(%k1, %yes, %other) : (i32, i1, !buf) -> ()
  call @by_subview(%k1, %yes, %other) : (i32, i1, !buf) -> ()
  call @by_reshape(%k1, %yes, %other) : (i32, i1, !buf) -> ()
  call @by_select(%k1, %yes, %other) : (i32, i1, !buf) -> ()
  call @by_branch(%k1, %yes, %other) : (i32, i1, !buf) -> ()
  call @by_call(%k1, %yes, %other) : (i32, i1, !buf) -> ()
  call @by_memory(%k1, %yes, %other) : (i32, i1, !buf) -> ()
  call @by_unknown_op(%k1, %yes, %other) : (i32, i1, !buf) -> ()
  call @by_pointer(%k1, %yes, %other) : (i32, i1, !buf) -> ()
  return
}
