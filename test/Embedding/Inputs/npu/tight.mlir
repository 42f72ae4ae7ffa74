// upstream.mlir, in the npu dialect. Each op saves bytes only by its answers: the loop's buffers
// join the function's arena, the squares are in place, and a transfer's end frees its buffers.
!matrix = memref<4x256xi32>
!vector = memref<256xi32>
!row = memref<256xi32, strided<[1], offset: ?>>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %two = arith.constant 2 : i32
  %in = memref.alloc() : !matrix
  %out = memref.alloc() : !matrix
  linalg.fill ins(%two : i32) outs(%in : !matrix)
  npu.repeat 4 {
  ^bb0(%i: index):
    %a = memref.alloc() : !vector
    %b = memref.alloc() : !vector
    %c = memref.alloc() : !vector
    %from = npu.row %in[%i] : !matrix
    %to = npu.row %out[%i] : !matrix
    %load = npu.dma_start %from to %a : !row, !vector
    npu.dma_wait %load
    npu.square %a into %b : !vector, !vector
    npu.square %b into %c : !vector, !vector
    %store = npu.dma_start %c to %to : !vector, !row
    npu.dma_wait %store
  }
  %d = memref.alloc() : !vector
  %e = memref.alloc() : !vector
  %last = npu.row %out[%c3] : !matrix
  npu.square %last into %d : !row, !vector
  npu.square %d into %e : !vector, !vector
  %v = vector.load %e[%c0] : !vector, vector<2xi32>
  vector.print %v : vector<2xi32>
  return
}
