// The error is at the op that no pass lowers.

// RUN: not devmem-run %s 2>&1 | FileCheck %s

func.func @main() {
  %buffer = memref.alloca() : memref<4xf32>
  // CHECK: not-lowered.mlir:[[# @LINE + 1]]:3: error: cannot lower 'linalg.softmax'
  linalg.softmax dimension(0) ins(%buffer : memref<4xf32>) outs(%buffer : memref<4xf32>)
  return
}
