// RUN: %S/../Inputs/check.sh %s

// Deallocation as -buffer-deallocation-pipeline writes it: through a base buffer, under an
// ownership flag or a comparison of addresses. One dealloc op frees a static buffer on one
// call and a dynamic one on the next, so it can be neither kept nor erased as it stands.
// expect: 1
// expect: 3
// expect: 2
// expect: 3
// expect: 4
// expect: 1
!buf = memref<16xi32>
func.func @show(%m: !buf) {
  %c15 = arith.constant 15 : index
  %v = memref.load %m[%c15] : !buf
  vector.print %v : i32
  return
}
// The first iteration borrows %start, which is used again afterwards; later ones own theirs.
func.func @accumulate() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %k1 = arith.constant 1 : i32
  %true = arith.constant true
  %false = arith.constant false
  %start = memref.alloc() : !buf
  linalg.fill ins(%k1 : i32) outs(%start : !buf)
  %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %start, %owned = %false) -> (!buf, i1) {
    %new = memref.alloc() : !buf
    memref.copy %start, %new : !buf to !buf
    linalg.add ins(%new, %old : !buf, !buf) outs(%new : !buf)
    %base, %offset, %size, %stride = memref.extract_strided_metadata %old : !buf -> memref<i32>, index, index, index
    scf.if %owned {
      memref.dealloc %base : memref<i32>
    }
    scf.yield %new, %true : !buf, i1
  }
  func.call @show(%r#0) : (!buf) -> ()
  scf.if %r#1 {
    memref.dealloc %r#0 : !buf
  }
  func.call @show(%start) : (!buf) -> ()
  memref.dealloc %start : !buf
  return
}
func.func @choose(%static: i1, %n: index) {
  %c0 = arith.constant 0 : index
  %k1 = arith.constant 1 : i32
  %k2 = arith.constant 2 : i32
  %k3 = arith.constant 3 : i32
  %outer = memref.alloc(%n) : memref<?xi32>
  linalg.fill ins(%k2 : i32) outs(%outer : memref<?xi32>)
  %result = scf.if %static -> memref<?xi32> {
    %inner = memref.alloc() : !buf
    linalg.fill ins(%k1 : i32) outs(%inner : !buf)
    %cast = memref.cast %inner : !buf to memref<?xi32>
    scf.yield %cast : memref<?xi32>
  } else {
    scf.yield %outer : memref<?xi32>
  }
  %base, %offset, %size, %stride = memref.extract_strided_metadata %result : memref<?xi32> -> memref<i32>, index, index, index
  %p = memref.extract_aligned_pointer_as_index %outer : memref<?xi32> -> index
  %q = memref.extract_aligned_pointer_as_index %base : memref<i32> -> index
  %distinct = arith.cmpi ne, %p, %q : index
  scf.if %distinct {
    memref.dealloc %outer : memref<?xi32>
  }
  %later = memref.alloc() : !buf
  linalg.fill ins(%k3 : i32) outs(%later : !buf)
  %v = memref.load %result[%c0] : memref<?xi32>
  vector.print %v : i32
  func.call @show(%later) : (!buf) -> ()
  memref.dealloc %later : !buf
  memref.dealloc %base : memref<i32>
  return
}
func.func @main() {
  %c16 = arith.constant 16 : index
  %true = arith.constant true
  %false = arith.constant false
  call @choose(%true, %c16) : (i1, index) -> ()
  call @choose(%false, %c16) : (i1, index) -> ()
  call @accumulate() : () -> ()
  return
}
