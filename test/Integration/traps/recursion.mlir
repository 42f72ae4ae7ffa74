// RUN: %S/../Inputs/check.sh %s

// Each activation needs its own buffer. The cycle passes through an indirect call, which a
// call graph built from func.call alone does not see.
// expect: 0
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
func.func @apply(%callee: (i32) -> (), %n: i32) {
  func.call_indirect %callee(%n) : (i32) -> ()
  return
}
func.func @descend(%n: i32) {
  %k0 = arith.constant 0 : i32
  %k1 = arith.constant 1 : i32
  %mine = memref.alloc() : !buf
  linalg.fill ins(%n : i32) outs(%mine : !buf)
  %deeper = arith.cmpi sgt, %n, %k0 : i32
  scf.if %deeper {
    %next = arith.subi %n, %k1 : i32
    %self = func.constant @descend : (i32) -> ()
    func.call @apply(%self, %next) : ((i32) -> (), i32) -> ()
  }
  func.call @show(%mine) : (!buf) -> ()
  return
}
func.func @main() {
  %k3 = arith.constant 3 : i32
  call @descend(%k3) : (i32) -> ()
  return
}
