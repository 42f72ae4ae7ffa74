// A copy in an alloca_scope stays, since upstream cannot lower a loop there.

// RUN: devmem-opt %s --devmem-memref-pipeline | FileCheck %s
// CHECK: memref.alloca_scope
// CHECK: memref.copy

memref.global "private" @g : memref<16xf32> = dense<0.0>
func.func @main() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %a = memref.alloc() : memref<16xf32>
  linalg.fill ins(%one : f32) outs(%a : memref<16xf32>)
  memref.alloca_scope {
    %t = memref.alloca() : memref<16xf32>
    memref.copy %a, %t : memref<16xf32> to memref<16xf32>
    %v = memref.load %t[%c0] : memref<16xf32>
    vector.print %v : f32
  }
  return
}
