// RUN: devmem-run %s --fail-on-leak --pipeline-options=max-workspace-bytes=1024 | FileCheck %s
// RUN: not devmem-run %s --pipeline-options=max-workspace-bytes=1023 2>&1 | FileCheck %s --check-prefix=OVER

// Dynamic buffers that stay with malloc count as well.
!row = memref<?xi32>
func.func @pair(%n: index) -> (!row, !row) {
  %one = arith.constant 1 : i32
  %a = memref.alloc(%n) : !row
  %b = memref.alloc(%n) : !row
  linalg.fill ins(%one : i32) outs(%a : !row)
  linalg.fill ins(%one : i32) outs(%b : !row)
  return %a, %b : !row, !row
}

// CHECK: 128
// OVER: budgets-results.mlir:[[@LINE+3]]:{{.*}}need 1024, but max-workspace-bytes is 1023; for the workspace of @dot
func.func @dot(%n: index) {
  %zero = arith.constant 0 : i32
  %a, %b = call @pair(%n) : (index) -> (!row, !row)
  %sum = memref.alloca() : memref<i32>
  memref.store %zero, %sum[] : memref<i32>
  linalg.dot ins(%a, %b : !row, !row) outs(%sum : memref<i32>)
  %v = memref.load %sum[] : memref<i32>
  vector.print %v : i32
  return
}

func.func @main() {
  %n = arith.constant 128 : index
  call @dot(%n) : (index) -> ()
  return
}
