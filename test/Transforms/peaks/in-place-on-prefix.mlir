// An output does not take the place of a much larger input.
// RUN: %S/../Inputs/like-stock.sh %s

func.func @case_f(%v: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() {alignment = 64 : i64} : memref<2097152xf32>
  linalg.fill ins(%v : f32) outs(%a : memref<2097152xf32>)
  linalg.exp ins(%a : memref<2097152xf32>) outs(%a : memref<2097152xf32>)
  %h = memref.subview %a[0] [262144] [1] : memref<2097152xf32> to memref<262144xf32, strided<[1]>>
  %b = memref.alloc() {alignment = 64 : i64} : memref<262144xf32>
  linalg.exp ins(%h : memref<262144xf32, strided<[1]>>) outs(%b : memref<262144xf32>)
  %c = memref.alloc() {alignment = 64 : i64} : memref<2097152xf32>
  linalg.fill ins(%v : f32) outs(%c : memref<2097152xf32>)
  linalg.exp ins(%c : memref<2097152xf32>) outs(%c : memref<2097152xf32>)
  %r = memref.load %c[%c0] : memref<2097152xf32>
  %s = memref.load %b[%c0] : memref<262144xf32>
  %sum0 = arith.addf %r, %s : f32
  return %sum0 : f32
}
func.func @main() -> f32 {
  %v = arith.constant 0.0 : f32
  %r = call @case_f(%v) : (f32) -> f32
  return %r : f32
}
