// A transpose stays if its source would be held beside its target.
// RUN: %S/../Inputs/like-stock.sh %s

func.func @case_f(%v: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %s = memref.alloc() {alignment = 64 : i64} : memref<512x512xf32>
  linalg.fill ins(%v : f32) outs(%s : memref<512x512xf32>)
  linalg.exp ins(%s : memref<512x512xf32>) outs(%s : memref<512x512xf32>)
  %t = memref.alloc() {alignment = 64 : i64} : memref<512x512xf32>
  linalg.transpose ins(%s : memref<512x512xf32>) outs(%t : memref<512x512xf32>) permutation = [1, 0]
  %x = memref.alloc() {alignment = 64 : i64} : memref<512x512xf64>
  %d = arith.extf %v : f32 to f64
  linalg.fill ins(%d : f64) outs(%x : memref<512x512xf64>)
  linalg.map ins(%t, %x : memref<512x512xf32>, memref<512x512xf64>) outs(%t : memref<512x512xf32>) (%a: f32, %b: f64, %o: f32) {
    %e = arith.truncf %b : f64 to f32
    %g = arith.addf %a, %e : f32
    linalg.yield %g : f32
  }
  %r = memref.load %t[%c0, %c0] : memref<512x512xf32>
  return %r : f32
}
func.func @main() -> f32 {
  %v = arith.constant 0.0 : f32
  %r = call @case_f(%v) : (f32) -> f32
  return %r : f32
}
