// RUN: %S/../Inputs/check.sh %s

// A buffer stored into a memref of memrefs is reachable without any SSA use; stored into a
// global by a callee, it outlives the function that allocated it.
// expect: 1
// expect: 2
// expect: 3
// expect: 4
!buf = memref<16xi32>
func.func @show(%m: !buf) {
  %c15 = arith.constant 15 : index
  %v = memref.load %m[%c15] : !buf
  vector.print %v : i32
  return
}
memref.global "private" @cache : memref<2x!buf> = uninitialized
func.func @keep(%m: !buf, %slot: index) {
  %cache = memref.get_global @cache : memref<2x!buf>
  memref.store %m, %cache[%slot] : memref<2x!buf>
  return
}
func.func @remember(%v: i32, %slot: index) {
  %a = memref.alloc() : !buf
  linalg.fill ins(%v : i32) outs(%a : !buf)
  call @keep(%a, %slot) : (!buf, index) -> ()
  return
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %k1 = arith.constant 1 : i32
  %k2 = arith.constant 2 : i32
  %k3 = arith.constant 3 : i32
  %k4 = arith.constant 4 : i32
  %box = memref.alloc() : memref<1x!buf>
  %a = memref.alloc() : !buf
  linalg.fill ins(%k1 : i32) outs(%a : !buf)
  memref.store %a, %box[%c0] : memref<1x!buf>
  %later = memref.alloc() : !buf
  linalg.fill ins(%k2 : i32) outs(%later : !buf)
  %loaded = memref.load %box[%c0] : memref<1x!buf>
  func.call @show(%loaded) : (!buf) -> ()
  func.call @show(%later) : (!buf) -> ()
  memref.dealloc %loaded : !buf
  memref.dealloc %later : !buf
  memref.dealloc %box : memref<1x!buf>
  call @remember(%k3, %c0) : (i32, index) -> ()
  call @remember(%k4, %c1) : (i32, index) -> ()
  %cache = memref.get_global @cache : memref<2x!buf>
  scf.for %slot = %c0 to %c2 step %c1 {
    %kept = memref.load %cache[%slot] : memref<2x!buf>
    func.call @show(%kept) : (!buf) -> ()
    memref.dealloc %kept : !buf
  }
  return
}
