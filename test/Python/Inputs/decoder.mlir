// One step of a toy decoder: it looks a token up in constant weights, multiplies by others, writes
// the result into a cache at a position that is on the device, and sums the cache.
!row = tensor<1x4xf32>
!cache = tensor<8x4xf32>
func.func @step(%cache: !cache {devmem.donated_to = 0 : i64}, %token: tensor<1xi32>, %position: tensor<i32>)
    -> (!cache, tensor<6xf32>, tensor<i32>) {
  %table = arith.constant dense<[[1.0, 2.0, 3.0, 4.0], [0.0, 1.0, 0.0, 1.0], [5.0, 0.0, 0.0, 2.0]]> : tensor<3x4xf32>
  %weights = arith.constant dense<[[1.0, 0.0, 0.0, 1.0], [0.0, 2.0, 0.0, 0.0], [0.0, 0.0, 3.0, 0.0], [1.0, 0.0, 0.0, 4.0]]> : tensor<4x4xf32>
  %bias = arith.constant dense<0.5> : !row
  %zero = arith.constant 0.0 : f32
  %one = arith.constant dense<1> : tensor<i32>
  %c3 = arith.constant 3 : index
  %empty = tensor.empty() : !row
  %embedded = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
                              iterator_types = ["parallel", "parallel"]}
      ins(%token : tensor<1xi32>) outs(%empty : !row) {
  ^bb0(%id: i32, %old: f32):
    %i = arith.index_cast %id : i32 to index
    %isKnown = arith.cmpi ult, %i, %c3 : index
    cf.assert %isKnown, "no such token"
    %j = linalg.index 1 : index
    %value = tensor.extract %table[%i, %j] : tensor<3x4xf32>
    linalg.yield %value : f32
  } -> !row
  %new = linalg.matmul ins(%embedded, %weights : !row, tensor<4x4xf32>) outs(%bias : !row) -> !row
  %at = tensor.extract %position[] : tensor<i32>
  %index = arith.index_cast %at : i32 to index
  %updated = tensor.insert_slice %new into %cache[%index, 0] [1, 4] [1, 1] : !row into !cache
  %unset = tensor.empty() : tensor<4xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%unset : tensor<4xf32>) -> tensor<4xf32>
  %sums = linalg.reduce { arith.addf } ins(%updated : !cache) outs(%zeros : tensor<4xf32>) dimensions = [0]
  %padded = tensor.pad %sums low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<4xf32> to tensor<6xf32>
  %next = arith.addi %position, %one : tensor<i32>
  return %updated, %padded, %next : !cache, tensor<6xf32>, tensor<i32>
}
