// Claims that rest on a check outlive LLVM's merging of branches: the product is compiled once
// with a store of each partial sum, and once without.
// RUN: devmem-run %s --emit=llvm | mlir-translate --mlir-to-llvmir \
// RUN:   | clang -w -O3 -fno-unroll-loops -xir - -S -emit-llvm -o - | grep -A1 'fadd float' > %t
// RUN: grep 'store float' %t
// RUN: grep -v 'fadd float\|store float\|^--' %t

!matrix = memref<?x?xf32>
func.func @product(%x: !matrix, %y: !matrix, %n: index) {
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc(%n, %n) : !matrix
  %b = memref.alloc(%n, %n) : !matrix
  linalg.abs ins(%x : !matrix) outs(%a : !matrix)
  linalg.fill ins(%zero : f32) outs(%b : !matrix)
  linalg.matmul ins(%a, %a : !matrix, !matrix) outs(%b : !matrix)
  linalg.mul ins(%a, %b : !matrix, !matrix) outs(%y : !matrix)
  return
}
