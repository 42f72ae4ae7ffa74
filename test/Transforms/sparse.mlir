// MLIR's sparse runtime lends its arrays.
// RUN: mlir-opt %s --sparsifier -o /dev/null --mlir-print-ir-after=sparse-storage-specifier-to-llvm 2>&1 \
// RUN:   | devmem-run - 2>&1 | FileCheck %s --match-full-lines --implicit-check-not=external

// Without the runtime, the sparsifier frees its scratch and leaves the rest to a deallocation pass.
// RUN: mlir-opt %s --linalg-generalize-named-ops --sparsification-and-bufferization \
// RUN:   --sparse-storage-specifier-to-llvm --canonicalize \
// RUN:   | devmem-run - --fail-on-leak | FileCheck %s --match-full-lines

#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
!sparse = tensor<3x3xf64, #csr>

func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %dense = arith.constant dense<[[1.0, 0.0, 2.0], [0.0, 3.0, 0.0], [4.0, 0.0, 5.0]]> : tensor<3x3xf64>
  %a = sparse_tensor.convert %dense : tensor<3x3xf64> to !sparse
  %empty = tensor.empty() : !sparse
  %square = linalg.matmul ins(%a, %a : !sparse, !sparse) outs(%empty : !sparse) -> !sparse
  %values = sparse_tensor.values %square : !sparse to memref<?xf64>
  %columns = sparse_tensor.coordinates %square {level = 1 : index} : !sparse to memref<?xindex>
  %value = memref.load %values[%c2] : memref<?xf64>
  %column = memref.load %columns[%c1] : memref<?xindex>
  // CHECK: 9
  vector.print %value : f64
  // CHECK-NEXT: 2
  vector.print %column : index
  bufferization.dealloc_tensor %a : !sparse
  return
}
