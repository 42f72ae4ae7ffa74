// LLVM keeps a product's sum in a register only when it knows that the slots are apart.

// DEFINE: %{options} =
// DEFINE: %{optimize} = devmem-run %s --pipeline-options=%{options} --emit=llvm \
// DEFINE:   | mlir-translate --mlir-to-llvmir | clang -w -O3 -fno-unroll-loops -xir - -S -emit-llvm -o -
// REDEFINE: %{options} = separate-views=true
// RUN: %{optimize} | FileCheck %s --check-prefixes=CHECK,APART
// REDEFINE: %{options} = separate-views=false
// RUN: %{optimize} | FileCheck %s --check-prefixes=CHECK,UNKNOWN

// CHECK:        fadd float
// APART-NOT:    store
// UNKNOWN-NEXT: store float
// CHECK:        br i1

!matrix = memref<64x64xf32>

func.func @product(%x: !matrix, %y: !matrix) {
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc() : !matrix
  %b = memref.alloc() : !matrix
  linalg.abs ins(%x : !matrix) outs(%a : !matrix)
  linalg.fill ins(%zero : f32) outs(%b : !matrix)
  linalg.matmul ins(%a, %a : !matrix, !matrix) outs(%b : !matrix)
  linalg.mul ins(%a, %b : !matrix, !matrix) outs(%y : !matrix)
  return
}
