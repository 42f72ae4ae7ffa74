// A strided view of device memory passes through an indirect call.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

!col = memref<2xi32, strided<[2]>>
func.func private @set(%s: !col) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  gpu.launch blocks(%bx,%by,%bz) in (%gx=%c1,%gy=%c1,%gz=%c1) threads(%tx,%ty,%tz) in (%sx=%c1,%sy=%c1,%sz=%c1) {
    memref.store %seven, %s[%c0] : !col
    gpu.terminator
  }
  return
}
func.func private @apply(%f: (!col) -> (), %s: !col) {
  func.call_indirect %f(%s) : (!col) -> ()
  return
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %d = gpu.alloc() : memref<4xi32>
  %s = memref.subview %d[0] [2] [2] : memref<4xi32> to !col
  %f = func.constant @set : (!col) -> ()
  call @apply(%f, %s) : ((!col) -> (), !col) -> ()
  %h = memref.alloca() : memref<4xi32>
  gpu.memcpy %h, %d : memref<4xi32>, memref<4xi32>
  gpu.dealloc %d : memref<4xi32>
  %r = memref.load %h[%c0] : memref<4xi32>
  return %r : i32
}
