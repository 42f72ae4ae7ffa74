// A failure names one place, whichever target wrote the message.

// RUN: not devmem-run %s --target=memref 2>&1 | FileCheck %s
// RUN: not devmem-run %s 2>&1 | FileCheck %s
// RUN: devmem-opt %s --devmem-memref-pipeline | not devmem-run 2>&1 | FileCheck %s
// RUN: not devmem-run %s --target=memref --entry=own 2>&1 | FileCheck %s --check-prefix=OWN

func.func @check(%n: index, %ok: i1) {
  // CHECK: {{^[^ ]*}}locations.mlir:[[# @LINE + 1]]:8: error: {{[^/]*}} bound is 8
  %0 = devmem.bound %n max 8
  // OWN: {{^[^ ]*}}locations.mlir:[[# @LINE + 1]]:3: error: parser: error: bad input
  cf.assert %ok, "parser: error: bad input"
  return
}

func.func @main() {
  %n = arith.constant 9 : index
  %ok = arith.constant true
  call @check(%n, %ok) : (index, i1) -> ()
  return
}

func.func @own() {
  %n = arith.constant 8 : index
  %ok = arith.constant false
  call @check(%n, %ok) : (index, i1) -> ()
  return
}
