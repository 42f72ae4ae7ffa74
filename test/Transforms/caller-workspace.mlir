// RUN: devmem-opt %s --devmem-openmp-pipeline='caller-workspace=true pool=none' > %t.mlir
// RUN: FileCheck %s --implicit-check-not='alloc(' < %t.mlir
// RUN: cat %t.mlir | %{to-llvm-ir} > %t.ll
// RUN: %{cc} %t.ll %S/Inputs/workspace.c -pthread -o %t
// RUN: %t threads | FileCheck %s --check-prefix=THREADS
// RUN: not --crash %t short 2>&1 | FileCheck %s --check-prefix=SHORT
// RUN: not --crash %t misaligned 2>&1 | FileCheck %s --check-prefix=MISALIGNED
// RUN: not --crash %t shape 2>&1 | FileCheck %s --check-prefix=SHAPE

// THREADS: 1024 bytes, aligned to 64: 0 wrong
// SHORT: caller-workspace.mlir:{{.*}}: error: the workspace of 'square' is shorter than 'square_workspace_size' asks
// MISALIGNED: error: the workspace of 'square' is not aligned to 64 bytes
// SHAPE: error: dimension 0 of the buffer for result 0 of 'square' does not match the arguments

!row = memref<?xi32>
func.func private @twice(%x: !row) -> !row {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : !row
  %sum = memref.alloc(%n) : !row
  linalg.add ins(%x, %x : !row, !row) outs(%sum : !row)
  return %sum : !row
}

// Gives 8 x^2.
// CHECK: func @square(%arg0: memref<?xi32>, %arg1: memref<?xi32>, %arg2: memref<?xi8>) attributes
// CHECK: func @square_workspace_size(%arg0: index, %arg1: index) -> (index, index)
func.func @square(%x: !row) -> !row attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %a = call @twice(%x) : (!row) -> !row
  %b = call @twice(%a) : (!row) -> !row
  %n = memref.dim %b, %c0 : !row
  %result = memref.alloc(%n) : !row
  linalg.mul ins(%a, %b : !row, !row) outs(%result : !row)
  return %result : !row
}
