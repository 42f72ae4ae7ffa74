// A result's negative extent is not refused ahead of the program's assertion.

// RUN: not devmem-run %s 2>&1 | FileCheck %s
// CHECK: error: n must not be negative

func.func @f(%n: index) -> memref<?xi32> attributes {devmem.caller_workspace} {
  %c0 = arith.constant 0 : index
  %k = arith.constant 7 : i32
  %ok = arith.cmpi sge, %n, %c0 : index
  cf.assert %ok, "n must not be negative"
  %b = memref.alloc(%n) : memref<?xi32>
  linalg.fill ins(%k : i32) outs(%b : memref<?xi32>)
  return %b : memref<?xi32>
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %n = arith.constant -5 : index
  %r = call @f(%n) : (index) -> memref<?xi32>
  %v = memref.load %r[%c0] : memref<?xi32>
  return %v : i32
}
