// A callee's device arena stays below the assertion that checks for the device.

// RUN: not devmem-run %s 2>&1 | FileCheck %s
// CHECK: error: no device

func.func private @use(%a: memref<4xf32>) { return }
func.func private @f(%ok: i1, %dev: i32) {
  cf.assert %ok, "no device"
  %a = devmem.alloc %dev scope(device) : memref<4xf32>
  func.call @use(%a) : (memref<4xf32>) -> ()
  devmem.dealloc %dev scope(device) %a : memref<4xf32>
  return
}
func.func @main() {
  %no = arith.constant false
  %dev = arith.constant 7 : i32
  call @f(%no, %dev) : (i1, i32) -> ()
  return
}
