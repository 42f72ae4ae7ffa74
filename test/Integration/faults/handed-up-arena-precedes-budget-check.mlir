// A callee's limit is checked before its arena is allocated.

// RUN: not devmem-run %s 2>&1 | FileCheck %s
// CHECK: error: need 4503599627370496, but devmem.max_buffer_bytes is 1024

func.func private @f(%n: index) -> f32 attributes {devmem.max_buffer_bytes = 1024} {
  %c0 = arith.constant 0 : index
  %v = arith.constant 1.0 : f32
  %a = memref.alloc(%n) : memref<?xf32>
  memref.store %v, %a[%c0] : memref<?xf32>
  %r = memref.load %a[%c0] : memref<?xf32>
  return %r : f32
}
func.func @main() -> f32 {
  %n = arith.constant 1125899906842624 : index
  %r = call @f(%n) : (index) -> f32
  return %r : f32
}
