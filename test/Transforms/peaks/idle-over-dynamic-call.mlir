// An arena is not held idle while a callee allocates a dynamic size.
// RUN: %S/../Inputs/like-stock.sh %s

func.func @g(%v: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %d = memref.alloc(%n) {alignment = 64 : i64} : memref<?xf32>
  linalg.fill ins(%v : f32) outs(%d : memref<?xf32>)
  linalg.exp ins(%d : memref<?xf32>) outs(%d : memref<?xf32>)
  %r = memref.load %d[%c0] : memref<?xf32>
  return %r : f32
}
func.func @case_f(%v: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %k = memref.alloc() {alignment = 64 : i64} : memref<512x512xf32>
  linalg.fill ins(%v : f32) outs(%k : memref<512x512xf32>)
  linalg.exp ins(%k : memref<512x512xf32>) outs(%k : memref<512x512xf32>)
  %a = memref.alloc() {alignment = 64 : i64} : memref<256x512xf32>
  linalg.fill ins(%v : f32) outs(%a : memref<256x512xf32>)
  linalg.exp ins(%a : memref<256x512xf32>) outs(%a : memref<256x512xf32>)
  %r = memref.load %a[%c0, %c0] : memref<256x512xf32>
  %s = call @g(%v, %n) : (f32, index) -> f32
  %t = memref.load %k[%c0, %c0] : memref<512x512xf32>
  %sum0 = arith.addf %r, %s : f32
  %sum1 = arith.addf %sum0, %t : f32
  return %sum1 : f32
}
func.func @main() -> f32 {
  %v = arith.constant 0.0 : f32
  %n = arith.constant 1048576 : index
  %r = call @case_f(%v, %n) : (f32, index) -> f32
  return %r : f32
}
