// A caller's workspace has a guard, a budget and one dynamic buffer.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// CHECK: 2

func.func @f(%n: index, %m: index, %ok: i1) -> i32 attributes {devmem.caller_workspace, devmem.max_workspace_bytes = "1MiB"} {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  cf.assert %ok, "bad"
  %a = memref.alloc(%n) : memref<?xi32>
  %b = memref.alloc(%m) : memref<?xi32>
  %c = memref.distinct_objects %b : memref<?xi32>
  memref.store %one, %a[%c0] : memref<?xi32>
  memref.store %one, %c[%c0] : memref<?xi32>
  %u = memref.load %a[%c0] : memref<?xi32>
  %v = memref.load %c[%c0] : memref<?xi32>
  %w = arith.addi %u, %v : i32
  return %w : i32
}
func.func @main() -> i32 {
  %c3 = arith.constant 3 : index
  %t = arith.constant true
  %r = call @f(%c3, %c3, %t) : (index, index, i1) -> i32
  return %r : i32
}
