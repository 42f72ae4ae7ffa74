// RUN: %S/../Inputs/check.sh %s

// Empty buffers are legal, statically or at run time, and an allocator may answer them with
// null. A rank-0 buffer is not empty, and an empty one must not release its neighbour.
// expect: 0
// expect: 7
// expect: 8
// expect: 9
// expect: 0
!buf = memref<16xi32>
func.func @show(%m: !buf) {
  %c15 = arith.constant 15 : index
  %v = memref.load %m[%c15] : !buf
  vector.print %v : i32
  return
}
func.func @only_empty() {
  %none = memref.alloc() : memref<0xi32>
  %any = memref.cast %none : memref<0xi32> to memref<?xi32>
  call @show_size(%any) : (memref<?xi32>) -> ()
  return
}
func.func @show_size(%m: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %m, %c0 : memref<?xi32>
  vector.print %n : index
  return
}
func.func @mixed(%n: index) {
  %k7 = arith.constant 7 : i32
  %k8 = arith.constant 8 : i32
  %k9 = arith.constant 9 : i32
  %dynamic = memref.alloc(%n) : memref<?xi32>
  %scalar = memref.alloc() : memref<i32>
  %flat = memref.alloc() : memref<4x0xi32>
  %a = memref.alloc() : !buf
  memref.store %k7, %scalar[] : memref<i32>
  linalg.fill ins(%k8 : i32) outs(%a : !buf)
  linalg.fill ins(%k9 : i32) outs(%flat : memref<4x0xi32>)
  call @show_size(%dynamic) : (memref<?xi32>) -> ()
  %b = memref.alloc() : !buf
  linalg.fill ins(%k9 : i32) outs(%b : !buf)
  %v = memref.load %scalar[] : memref<i32>
  vector.print %v : i32
  func.call @show(%a) : (!buf) -> ()
  func.call @show(%b) : (!buf) -> ()
  return
}
func.func @main() {
  %c0 = arith.constant 0 : index
  call @mixed(%c0) : (index) -> ()
  call @only_empty() : () -> ()
  return
}
