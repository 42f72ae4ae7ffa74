// A workspace's size does not check a bound ahead of the program's assertion.

// RUN: not devmem-run %s 2>&1 | FileCheck %s
// CHECK: error: m is zero

func.func @f(%n: index, %m: index) -> i32 attributes {devmem.caller_workspace} {
  %c0 = arith.constant 0 : index
  %k = arith.constant 7 : i32
  %ok = arith.cmpi ne, %m, %c0 : index
  cf.assert %ok, "m is zero"
  %q = devmem.bound %n max 16
  %e = arith.addi %q, %m : index
  %b = memref.alloc(%e) : memref<?xi32>
  linalg.fill ins(%k : i32) outs(%b : memref<?xi32>)
  %v = memref.load %b[%c0] : memref<?xi32>
  return %v : i32
}
func.func @main() -> i32 {
  %n = arith.constant 100 : index
  %m = arith.constant 0 : index
  %r = call @f(%n, %m) : (index, index) -> i32
  return %r : i32
}
