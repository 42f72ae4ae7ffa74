// RUN: %S/../Inputs/check.sh %s

// A buffer yielded by scf.if outlives its region, and may instead be a buffer from outside.
// expect: 2
// expect: 3
// expect: 1
// expect: 3
!buf = memref<16xi32>
func.func @show(%m: !buf) {
  %c15 = arith.constant 15 : index
  %v = memref.load %m[%c15] : !buf
  vector.print %v : i32
  return
}
func.func @branch(%fresh: i1) {
  %k1 = arith.constant 1 : i32
  %k2 = arith.constant 2 : i32
  %k3 = arith.constant 3 : i32
  %outer = memref.alloc() : !buf
  linalg.fill ins(%k1 : i32) outs(%outer : !buf)
  %result = scf.if %fresh -> !buf {
    %inner = memref.alloc() : !buf
    linalg.fill ins(%k2 : i32) outs(%inner : !buf)
    scf.yield %inner : !buf
  } else {
    scf.yield %outer : !buf
  }
  %later = memref.alloc() : !buf
  linalg.fill ins(%k3 : i32) outs(%later : !buf)
  func.call @show(%result) : (!buf) -> ()
  func.call @show(%later) : (!buf) -> ()
  return
}
func.func @main() {
  %true = arith.constant true
  %false = arith.constant false
  call @branch(%true) : (i1) -> ()
  call @branch(%false) : (i1) -> ()
  return
}
