// A loop's dead buffers are gone before its result is copied out.
// RUN: %S/../Inputs/like-stock.sh %s

func.func @case_f(%v: f32) -> memref<512x512xf32> {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() {alignment = 64 : i64} : memref<512x512xf32>
  linalg.fill ins(%v : f32) outs(%a : memref<512x512xf32>)
  linalg.exp ins(%a : memref<512x512xf32>) outs(%a : memref<512x512xf32>)
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %l = scf.for %i = %c0 to %c5 step %c1 iter_args(%x = %a) -> memref<512x512xf32> {
    %n = memref.alloc() {alignment = 64 : i64} : memref<512x512xf32>
    linalg.transpose ins(%x : memref<512x512xf32>) outs(%n : memref<512x512xf32>) permutation = [1, 0]
    scf.yield %n : memref<512x512xf32>
  }
  return %l : memref<512x512xf32>
}
func.func @main() -> f32 {
  %v = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %m = call @case_f(%v) : (f32) -> memref<512x512xf32>
  %r = memref.load %m[%c0, %c0] : memref<512x512xf32>
  return %r : f32
}
