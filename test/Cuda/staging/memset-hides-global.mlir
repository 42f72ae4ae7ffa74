// An argument that must be on the device is a global that the function reads.

// RUN: not devmem-run %s --target=cuda 2>&1 | FileCheck %s
// CHECK: error: the global @g and argument 0 overlap

memref.global "private" @g : memref<4xi32> = dense<1>
func.func @f(%a: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %v = arith.constant 7 : i32
  gpu.memset %a, %v : memref<4xi32>, i32
  %g = memref.get_global @g : memref<4xi32>
  %r = memref.load %g[%c0] : memref<4xi32>
  return %r : i32
}
func.func @main() -> i32 {
  %g = memref.get_global @g : memref<4xi32>
  %r = call @f(%g) : (memref<4xi32>) -> i32
  return %r : i32
}
