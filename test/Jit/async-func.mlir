// RUN: devmem-run %s --fail-on-leak | FileCheck %s
// RUN: devmem-run %s --fail-on-leak --sanitize | FileCheck %s

async.func private @square(%v: f32) -> !async.value<f32> {
  %b = memref.alloc() : memref<f32>
  memref.store %v, %b[] : memref<f32>
  %same = memref.load %b[] : memref<f32>
  %square = arith.mulf %v, %same : f32
  return %square : f32
}

// CHECK: {{^}}9{{$}}
func.func @main() -> f32 {
  %three = arith.constant 3.0 : f32
  %future = async.call @square(%three) : (f32) -> !async.value<f32>
  %nine = async.await %future : !async.value<f32>
  return %nine : f32
}
