// A call that never runs passes a negative constant as a size.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// CHECK: 7

func.func private @work(%n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %a = memref.alloc(%n) : memref<?xi32>
  %b = memref.alloc(%n) : memref<?xi32>
  memref.store %one, %a[%c0] : memref<?xi32>
  memref.store %one, %b[%c0] : memref<?xi32>
  %u = memref.load %a[%c0] : memref<?xi32>
  %v = memref.load %b[%c0] : memref<?xi32>
  %w = arith.addi %u, %v : i32
  return %w : i32
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %n = arith.constant -1 : index
  %known = arith.cmpi sgt, %n, %c0 : index
  %r = scf.if %known -> i32 {
    %w = func.call @work(%n) : (index) -> i32
    scf.yield %w : i32
  } else {
    %z = arith.constant 7 : i32
    scf.yield %z : i32
  }
  return %r : i32
}
