// A workspace's size takes a negative extent as 0, also inside arithmetic.

// RUN: not devmem-run %s 2>&1 | FileCheck %s
// CHECK: error: n must not be negative

func.func @f(%n: index) -> i64 attributes {devmem.caller_workspace} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k = arith.constant 100 : i64
  %ok = arith.cmpi sge, %n, %c0 : index
  cf.assert %ok, "n must not be negative"
  %a = memref.alloc(%n) : memref<?xi64>
  linalg.fill ins(%k : i64) outs(%a : memref<?xi64>)
  %d = memref.dim %a, %c0 : memref<?xi64>
  %m = arith.addi %d, %c1 : index
  %b = memref.alloc(%m) : memref<?xi64>
  linalg.fill ins(%k : i64) outs(%b : memref<?xi64>)
  %u = memref.load %a[%c0] : memref<?xi64>
  %v = memref.load %b[%c0] : memref<?xi64>
  %s = arith.addi %u, %v : i64
  return %s : i64
}
func.func @main() -> i64 {
  %z = arith.constant -5 : index
  %r = call @f(%z) : (index) -> i64
  return %r : i64
}
