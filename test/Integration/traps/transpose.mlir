// RUN: %S/../Inputs/check.sh %s

// memref.transpose is a view that does not implement ViewLikeOpInterface, so upstream's
// BufferViewFlowAnalysis misses it: -optimize-allocation-liveness frees %a before the load.
// expect: 1
// expect: 2
!buf = memref<16xi32>
func.func @show(%m: !buf) {
  %c15 = arith.constant 15 : index
  %v = memref.load %m[%c15] : !buf
  vector.print %v : i32
  return
}
func.func @transposed(%i: index) {
  %k1 = arith.constant 1 : i32
  %k2 = arith.constant 2 : i32
  %a = memref.alloc() : memref<2x8xi32>
  linalg.fill ins(%k1 : i32) outs(%a : memref<2x8xi32>)
  %view = memref.transpose %a (i, j) -> (j, i) : memref<2x8xi32> to memref<8x2xi32, strided<[1, 8]>>
  %later = memref.alloc() : !buf
  linalg.fill ins(%k2 : i32) outs(%later : !buf)
  %v = memref.load %view[%i, %i] : memref<8x2xi32, strided<[1, 8]>>
  vector.print %v : i32
  func.call @show(%later) : (!buf) -> ()
  memref.dealloc %a : memref<2x8xi32>
  memref.dealloc %later : !buf
  return
}
func.func @main() {
  %c1 = arith.constant 1 : index
  call @transposed(%c1) : (index) -> ()
  return
}
