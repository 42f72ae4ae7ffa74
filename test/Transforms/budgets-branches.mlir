// RUN: devmem-run %s --plan=false --pipeline-options=max-workspace-bytes=300 | FileCheck %s
// RUN: not devmem-run %s --plan=false --pipeline-options=max-workspace-bytes=299 2>&1 | FileCheck %s --check-prefix=OVER

!row = memref<?xi8>
func.func private @use(%m: !row) {
  return
}

// The sum of %b and %c is first needed in the branch, and again after it.
func.func @branch(%n: index, %taken: i1) {
  %a = memref.alloc(%n) : !row
  call @use(%a) : (!row) -> ()
  %b = memref.alloc(%n) : !row
  call @use(%b) : (!row) -> ()
  %c = memref.alloc(%n) : !row
  call @use(%c) : (!row) -> ()
  call @use(%a) : (!row) -> ()
  scf.if %taken {
    %d = memref.alloc(%n) : !row
    func.call @use(%d) : (!row) -> ()
  }
  %e = memref.alloc(%n) : !row
  call @use(%e) : (!row) -> ()
  call @use(%b) : (!row) -> ()
  call @use(%c) : (!row) -> ()
  return
}

// CHECK: 100
// OVER: need 300, but max-workspace-bytes is 299
func.func @main() {
  %n = arith.constant 100 : index
  %no = arith.constant false
  call @branch(%n, %no) : (index, i1) -> ()
  vector.print %n : index
  return
}
