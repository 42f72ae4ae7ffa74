// An index that is guarded by a view's extent is no fault.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// CHECK: -1

func.func @run(%m: memref<?xi32>, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %pad = arith.constant -1 : i32
  %s = memref.subview %m[0][%n][1] : memref<?xi32> to memref<?xi32, strided<[1]>>
  %d = memref.dim %s, %c0 : memref<?xi32, strided<[1]>>
  %inside = arith.cmpi slt, %n, %d : index
  %v = scf.if %inside -> i32 {
    %x = memref.load %s[%n] : memref<?xi32, strided<[1]>>
    scf.yield %x : i32
  } else {
    scf.yield %pad : i32
  }
  return %v : i32
}
func.func @main() {
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %m = memref.alloc(%c4) : memref<?xi32>
  %v = call @run(%m, %c2) : (memref<?xi32>, index) -> i32
  vector.print %v : i32
  return
}
