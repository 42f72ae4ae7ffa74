// A size may be far below its proved bound.
// RUN: %S/../Inputs/like-stock.sh %s

func.func @case_f(%v: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %m = affine.min affine_map<()[s0] -> (s0, 8000000)>()[%n]
  %a = memref.alloc(%m) {alignment = 64 : i64} : memref<?xf32>
  linalg.fill ins(%v : f32) outs(%a : memref<?xf32>)
  linalg.exp ins(%a : memref<?xf32>) outs(%a : memref<?xf32>)
  %b = memref.alloc(%m) {alignment = 64 : i64} : memref<?xf32>
  linalg.fill ins(%v : f32) outs(%b : memref<?xf32>)
  linalg.exp ins(%b : memref<?xf32>) outs(%b : memref<?xf32>)
  %r = memref.load %a[%c0] : memref<?xf32>
  %s = memref.load %b[%c0] : memref<?xf32>
  %sum0 = arith.addf %r, %s : f32
  return %sum0 : f32
}
func.func @main() -> f32 {
  %v = arith.constant 0.0 : f32
  %n = arith.constant 65536 : index
  %r = call @case_f(%v, %n) : (f32, index) -> f32
  return %r : f32
}
