// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-opt %s --devmem-memref-pipeline | FileCheck %s --check-prefix=ON
// RUN: devmem-opt %s --devmem-memref-pipeline=copy-results=false | not grep memref.copy

!buf = memref<8xi32>
!odd = memref<4xi32, strided<[2], offset: 1>>
!any = memref<?xi32, strided<[?], offset: ?>>

// The whole buffer is copied, and the result is the same view of the copy.
// ON-LABEL: func @odd_elements(
// ON: memref.copy
func.func @odd_elements(%n: index) -> !any {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %first = memref.alloc() : !buf
  linalg.fill ins(%one : i32) outs(%first : !buf)
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%old = %first) -> !buf {
    %new = memref.alloc() : !buf
    linalg.add ins(%old, %old : !buf, !buf) outs(%new : !buf)
    memref.dealloc %old : !buf
    scf.yield %new : !buf
  }
  %odd = memref.subview %last[1][4][2] : !buf to !odd
  %any = memref.cast %odd : !odd to !any
  return %any : !any
}

func.func @main() {
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  %odd = call @odd_elements(%c3) : (index) -> !any
  %base, %offset, %size, %stride = memref.extract_strided_metadata %odd : !any -> memref<i32>, index, index, index
  // CHECK: 2
  vector.print %stride : index
  %whole = memref.reinterpret_cast %base to offset: [0], sizes: [8], strides: [1] : memref<i32> to !buf
  %v = memref.load %whole[%c7] : !buf
  // CHECK-NEXT: 8
  vector.print %v : i32
  memref.dealloc %base : memref<i32>
  return
}
