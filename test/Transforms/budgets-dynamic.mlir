// RUN: devmem-run %s --pipeline-options='max-buffer-bytes=1KiB max-workspace-bytes=1536' | FileCheck %s
// RUN: devmem-run %s --plan=false --pipeline-options='max-buffer-bytes=1KiB max-workspace-bytes=1536' | FileCheck %s
// RUN: not devmem-run %s --pipeline-options=max-buffer-bytes=1023 2>&1 | FileCheck %s --check-prefix=BUFFER
// RUN: not devmem-run %s --pipeline-options=max-workspace-bytes=1535 2>&1 | FileCheck %s --check-prefix=WORKSPACE
// RUN: not devmem-run %s --plan=false --pipeline-options=max-workspace-bytes=1535 2>&1 | FileCheck %s --check-prefix=WORKSPACE
// RUN: not devmem-run %s --entry=huge --pipeline-options=max-buffer-bytes=1GiB 2>&1 | FileCheck %s --check-prefix=HUGE
// RUN: not devmem-opt %s --devmem-memref-pipeline=max-buffer-bytes=lots 2>&1 | FileCheck %s --check-prefix=BAD
// RUN: not devmem-opt %s --devmem-memref-pipeline=max-workspace-bytes=9999999999TiB 2>&1 | FileCheck %s --check-prefix=BAD

// CHECK: 6
// BAD: error: 'max-{{.*}}-bytes' must be a number of bytes
// WORKSPACE: error: {{.*}}need 1536, but max-workspace-bytes is 1535; for the workspace of @sum (host), whose largest buffers come from {{.*}}budgets-dynamic.mlir:
func.func @sum(%n: index) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %fixed = memref.alloc() : memref<64xi32>
  %narrow = memref.alloc(%n) : memref<?xi32>
  // BUFFER: budgets-dynamic.mlir:[[@LINE+2]]:11: error: {{.*}}need 1024, but max-buffer-bytes is 1023; for one buffer of @sum
  // HUGE: need 18014398509481984, but max-buffer-bytes is 1073741824
  %wide = memref.alloc(%n) : memref<?x4xi32>
  linalg.fill ins(%one : i32) outs(%fixed : memref<64xi32>)
  linalg.fill ins(%two : i32) outs(%narrow : memref<?xi32>)
  linalg.fill ins(%three : i32) outs(%wide : memref<?x4xi32>)
  %a = memref.load %fixed[%c0] : memref<64xi32>
  %b = memref.load %narrow[%c0] : memref<?xi32>
  %c = memref.load %wide[%c0, %c0] : memref<?x4xi32>
  %d = memref.load %fixed[%c0] : memref<64xi32>
  %e = memref.load %narrow[%c0] : memref<?xi32>
  %de = arith.addi %d, %e : i32
  %total = arith.addi %de, %c : i32
  vector.print %total : i32
  return
}

func.func @main() {
  %n = arith.constant 64 : index
  call @sum(%n) : (index) -> ()
  return
}

func.func @huge() {
  %n = arith.constant 0x4000000000000 : index
  call @sum(%n) : (index) -> ()
  return
}
