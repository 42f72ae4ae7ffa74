// A function that a kernel calls also reads the buffer on the host.

// RUN: devmem-run %s --target=cuda | FileCheck %s --match-full-lines
// CHECK: 7

func.func private @first(%m: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %v = memref.load %m[%c0] : memref<4xi32>
  return %v : i32
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  %a = memref.alloc() : memref<4xi32>
  gpu.launch blocks(%bx,%by,%bz) in (%gx=%c1,%gy=%c1,%gz=%c1) threads(%tx,%ty,%tz) in (%sx=%c1,%sy=%c1,%sz=%c1) {
    memref.store %seven, %a[%c0] : memref<4xi32>
    %v = func.call @first(%a) : (memref<4xi32>) -> i32
    memref.store %v, %a[%c1] : memref<4xi32>
    gpu.terminator
  }
  %r = call @first(%a) : (memref<4xi32>) -> i32
  return %r : i32
}
