// RUN: %S/../Inputs/check.sh %s

// A buffer from before a loop is live through the whole loop, even if only the top uses it.
// expect: 1
// expect: 2
// expect: 1
// expect: 2
// expect: 3
// expect: 2
// expect: 3
!buf = memref<16xi32>
func.func @show(%m: !buf) {
  %c15 = arith.constant 15 : index
  %v = memref.load %m[%c15] : !buf
  vector.print %v : i32
  return
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %k1 = arith.constant 1 : i32
  %k2 = arith.constant 2 : i32
  %k3 = arith.constant 3 : i32
  %a = memref.alloc() : !buf
  linalg.fill ins(%k1 : i32) outs(%a : !buf)
  scf.for %i = %c0 to %c2 step %c1 {
    func.call @show(%a) : (!buf) -> ()
    %scratch = memref.alloc() : !buf
    linalg.fill ins(%k2 : i32) outs(%scratch : !buf)
    func.call @show(%scratch) : (!buf) -> ()
  }
  // Here the back edge runs from the second region of the loop to the first.
  %b = memref.alloc() : !buf
  linalg.fill ins(%k3 : i32) outs(%b : !buf)
  scf.while (%i = %c0) : (index) -> () {
    func.call @show(%b) : (!buf) -> ()
    %more = arith.cmpi eq, %i, %c0 : index
    scf.condition(%more)
  } do {
    %scratch = memref.alloc() : !buf
    linalg.fill ins(%k2 : i32) outs(%scratch : !buf)
    func.call @show(%scratch) : (!buf) -> ()
    scf.yield %c1 : index
  }
  return
}
