// A call that never runs passes a constant that is no device.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// CHECK: 7

func.func private @use(%a: memref<4xf32>) { return }
func.func private @f(%dev: i32) {
  %a = devmem.alloc %dev scope(device) : memref<4xf32>
  func.call @use(%a) : (memref<4xf32>) -> ()
  devmem.dealloc %dev scope(device) %a : memref<4xf32>
  return
}
func.func @g(%has: i1) {
  %none = arith.constant -2 : i32
  scf.if %has {
    func.call @f(%none) : (i32) -> ()
  }
  return
}
func.func @main() -> i32 {
  %no = arith.constant false
  %k = arith.constant 7 : i32
  call @g(%no) : (i1) -> ()
  return %k : i32
}
