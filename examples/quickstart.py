import numpy as np

import devmem

module = devmem.compile("""
func.func @affine(%x: tensor<2x4xf32>, %w: tensor<4x4xf32>) -> tensor<2x4xf32> {
  %bias = arith.constant dense<0.5> : tensor<2x4xf32>
  %y = linalg.matmul ins(%x, %w : tensor<2x4xf32>, tensor<4x4xf32>)
                     outs(%bias : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}""")
x, w = np.ones((2, 4), np.float32), np.eye(4, dtype=np.float32)
print(np.from_dlpack(module.affine(x, w)))  # No array is copied, in or out.
