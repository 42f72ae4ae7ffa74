// A temporary is not computed in its target before the assertion that checks the offset.
// RUN: not devmem-run %s 2>&1 | FileCheck %s
// RUN: not devmem-run %s --target=memref 2>&1 | FileCheck %s
// CHECK: offset out of range

func.func @f(%v: f32, %i: index) -> memref<16xf32> {
  %c0 = arith.constant 0 : index
  %t = memref.alloc() {alignment = 64 : i64} : memref<16xf32>
  linalg.fill ins(%v : f32) outs(%t : memref<16xf32>)
  linalg.exp ins(%t : memref<16xf32>) outs(%t : memref<16xf32>)
  %s = memref.alloc() {alignment = 64 : i64} : memref<4xf32>
  linalg.fill ins(%v : f32) outs(%s : memref<4xf32>)
  linalg.exp ins(%s : memref<4xf32>) outs(%s : memref<4xf32>)
  %u = memref.alloc() {alignment = 64 : i64} : memref<4xf32>
  linalg.exp ins(%s : memref<4xf32>) outs(%u : memref<4xf32>)
  %c12 = arith.constant 12 : index
  %ok = arith.cmpi ule, %i, %c12 : index
  cf.assert %ok, "offset out of range"
  %p = memref.subview %t[%i] [4] [1] : memref<16xf32> to memref<4xf32, strided<[1], offset: ?>>
  memref.copy %u, %p : memref<4xf32> to memref<4xf32, strided<[1], offset: ?>>
  return %t : memref<16xf32>
}
func.func @main() -> f32 {
  %v = arith.constant 0.0 : f32
  %n = arith.constant 1000000000000 : index
  %c0 = arith.constant 0 : index
  %m = call @f(%v, %n) : (f32, index) -> memref<16xf32>
  %r = memref.load %m[%c0] : memref<16xf32>
  return %r : f32
}
