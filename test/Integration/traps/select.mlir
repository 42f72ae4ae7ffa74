// RUN: %S/../Inputs/check.sh %s

// The result of arith.select keeps both operands live.
// expect: 1
// expect: 3
// expect: 2
// expect: 4
!buf = memref<16xi32>
func.func @show(%m: !buf) {
  %c15 = arith.constant 15 : index
  %v = memref.load %m[%c15] : !buf
  vector.print %v : i32
  return
}
func.func @pick(%which: i1) {
  %k1 = arith.constant 1 : i32
  %k2 = arith.constant 2 : i32
  %k3 = arith.constant 3 : i32
  %k4 = arith.constant 4 : i32
  %a = memref.alloc() : !buf
  %b = memref.alloc() : !buf
  linalg.fill ins(%k1 : i32) outs(%a : !buf)
  linalg.fill ins(%k2 : i32) outs(%b : !buf)
  %picked = arith.select %which, %a, %b : !buf
  %c = memref.alloc() : !buf
  %d = memref.alloc() : !buf
  linalg.fill ins(%k3 : i32) outs(%c : !buf)
  linalg.fill ins(%k4 : i32) outs(%d : !buf)
  func.call @show(%picked) : (!buf) -> ()
  %late = arith.select %which, %c, %d : !buf
  func.call @show(%late) : (!buf) -> ()
  return
}
func.func @main() {
  %true = arith.constant true
  %false = arith.constant false
  call @pick(%true) : (i1) -> ()
  call @pick(%false) : (i1) -> ()
  return
}
