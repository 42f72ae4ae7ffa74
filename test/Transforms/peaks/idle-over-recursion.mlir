// No level of a recursion holds an idle part of its arena.
// RUN: %S/../Inputs/like-stock.sh %s

func.func @case_f(%v: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %k = memref.alloc() {alignment = 64 : i64} : memref<512x512xf32>
  linalg.fill ins(%v : f32) outs(%k : memref<512x512xf32>)
  linalg.exp ins(%k : memref<512x512xf32>) outs(%k : memref<512x512xf32>)
  %a = memref.alloc() {alignment = 64 : i64} : memref<256x512xf32>
  linalg.fill ins(%v : f32) outs(%a : memref<256x512xf32>)
  linalg.exp ins(%a : memref<256x512xf32>) outs(%a : memref<256x512xf32>)
  %r = memref.load %a[%c0, %c0] : memref<256x512xf32>
  %c1 = arith.constant 1 : index
  %z = arith.cmpi eq, %n, %c0 : index
  %s = scf.if %z -> f32 {
    scf.yield %v : f32
  } else {
    %m = arith.subi %n, %c1 : index
    %q = func.call @case_f(%v, %m) : (f32, index) -> f32
    scf.yield %q : f32
  }
  %t = memref.load %k[%c0, %c0] : memref<512x512xf32>
  %sum0 = arith.addf %r, %s : f32
  %sum1 = arith.addf %sum0, %t : f32
  return %sum1 : f32
}
func.func @main() -> f32 {
  %v = arith.constant 0.0 : f32
  %n = arith.constant 8 : index
  %r = call @case_f(%v, %n) : (f32, index) -> f32
  return %r : f32
}
