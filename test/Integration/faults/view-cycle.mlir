// Views may form a cycle in a block that is never reached.

// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// CHECK: 1

func.func @main() {
  %c1 = arith.constant 1 : i32
  vector.print %c1 : i32
  return
^dead:
  %a = memref.cast %b : memref<?xf32> to memref<4xf32>
  %b = memref.cast %a : memref<4xf32> to memref<?xf32>
  %t = memref.alloc() : memref<4xf32>
  memref.copy %a, %t : memref<4xf32> to memref<4xf32>
  return
}
