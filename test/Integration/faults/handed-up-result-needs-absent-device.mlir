// A callee's result stays in the branch that checks for its device.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// CHECK: 1

func.func private @get(%has: i1, %dev: i32, %x: memref<4xf32>) -> memref<4xf32> {
  %r = scf.if %has -> memref<4xf32> {
    %a = devmem.alloc %dev scope(device) inferred : memref<4xf32>
    scf.yield %a : memref<4xf32>
  } else {
    scf.yield %x : memref<4xf32>
  }
  return %r : memref<4xf32>
}
func.func @main() -> f32 {
  %no = arith.constant false
  %dev = arith.constant 7 : i32
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %x = memref.alloca() : memref<4xf32>
  memref.store %one, %x[%c0] : memref<4xf32>
  %r = call @get(%no, %dev, %x) : (i1, i32, memref<4xf32>) -> memref<4xf32>
  %v = memref.load %r[%c0] : memref<4xf32>
  return %v : f32
}
