// RUN: %S/../Inputs/check.sh %s

// A task uses its captures, and its own buffers, until it is awaited, not until its region
// ends in the text. The gate holds the task back until %later has been written.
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
func.func @main() {
  %k1 = arith.constant 1 : i32
  %k2 = arith.constant 2 : i32
  %k3 = arith.constant 3 : i32
  %gate = async.runtime.create : !async.token
  %captured = memref.alloc() : !buf
  linalg.fill ins(%k1 : i32) outs(%captured : !buf)
  %done = async.execute [%gate] {
    %scratch = memref.alloc() : !buf
    linalg.fill ins(%k2 : i32) outs(%scratch : !buf)
    func.call @show(%captured) : (!buf) -> ()
    func.call @show(%scratch) : (!buf) -> ()
    memref.dealloc %scratch : !buf
    async.yield
  }
  %later = memref.alloc() : !buf
  linalg.fill ins(%k3 : i32) outs(%later : !buf)
  async.runtime.set_available %gate : !async.token
  async.await %done : !async.token
  memref.dealloc %captured : !buf
  func.call @show(%later) : (!buf) -> ()
  memref.dealloc %later : !buf
  return
}
