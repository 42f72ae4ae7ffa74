// An extent is traced to a negative constant, in a branch that never runs.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// CHECK: 7

func.func @make(%n: index) -> memref<?xi64> {
  %k = arith.constant 1 : i64
  %a = memref.alloc(%n) : memref<?xi64>
  linalg.fill ins(%k : i64) outs(%a : memref<?xi64>)
  return %a : memref<?xi64>
}
func.func @f(%known: i1, %m: index) -> i64 {
  %c0 = arith.constant 0 : index
  %n = arith.constant -1 : index
  %r = scf.if %known -> i64 {
    %a = func.call @make(%n) : (index) -> memref<?xi64>
    %d = memref.dim %a, %c0 : memref<?xi64>
    %b = memref.alloc(%d, %m) : memref<?x?xi64>
    %c = memref.alloc(%d, %m) : memref<?x?xi64>
    %one = arith.constant 1 : i64
    linalg.fill ins(%one : i64) outs(%b : memref<?x?xi64>)
    linalg.add ins(%b, %b : memref<?x?xi64>, memref<?x?xi64>) outs(%c : memref<?x?xi64>)
    %v = memref.load %c[%c0, %c0] : memref<?x?xi64>
    scf.yield %v : i64
  } else {
    %k = arith.constant 7 : i64
    scf.yield %k : i64
  }
  return %r : i64
}
func.func @main() -> i64 {
  %m = arith.constant 3 : index
  %no = arith.constant false
  %r = call @f(%no, %m) : (i1, index) -> i64
  return %r : i64
}
