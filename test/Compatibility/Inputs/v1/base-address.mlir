func.func @base(%buffer: memref<?x4xf32>) -> index {
  %base = devmem.base_address %buffer : memref<?x4xf32>
  return %base : index
}
