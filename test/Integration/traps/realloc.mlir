// RUN: %S/../Inputs/check.sh %s

// memref.realloc frees its operand when it grows it, and is an alias of it when it shrinks it.
// expect: 1
// expect: 2
// expect: 3
!buf = memref<16xi32>
func.func @show(%m: !buf) {
  %c15 = arith.constant 15 : index
  %v = memref.load %m[%c15] : !buf
  vector.print %v : i32
  return
}
func.func @resize(%n: index) {
  %c15 = arith.constant 15 : index
  %k1 = arith.constant 1 : i32
  %k2 = arith.constant 2 : i32
  %k3 = arith.constant 3 : i32
  %small = memref.alloc() : !buf
  linalg.fill ins(%k1 : i32) outs(%small : !buf)
  %grown = memref.realloc %small : !buf to memref<64xi32>
  %big = memref.alloc() : memref<64xi32>
  linalg.fill ins(%k2 : i32) outs(%big : memref<64xi32>)
  %unsized = memref.cast %big : memref<64xi32> to memref<?xi32>
  %shrunk = memref.realloc %unsized(%n) : memref<?xi32> to memref<?xi32>
  %later = memref.alloc() : !buf
  linalg.fill ins(%k3 : i32) outs(%later : !buf)
  %v = memref.load %grown[%c15] : memref<64xi32>
  vector.print %v : i32
  %w = memref.load %shrunk[%c15] : memref<?xi32>
  vector.print %w : i32
  func.call @show(%later) : (!buf) -> ()
  return
}
func.func @main() {
  %c16 = arith.constant 16 : index
  call @resize(%c16) : (index) -> ()
  return
}
