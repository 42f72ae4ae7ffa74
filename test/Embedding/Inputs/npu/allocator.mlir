// No other allocation is left than the dialect's.
// CHECK: npu.alloc
func.func @square(%n: index) -> memref<?xi32> attributes {no_inline} {
  %three = arith.constant 3 : i32
  %a = npu.alloc(%n) : memref<?xi32>
  %b = npu.alloc(%n) : memref<?xi32>
  %c = npu.alloc(%n) : memref<?xi32>
  linalg.fill ins(%three : i32) outs(%a : memref<?xi32>)
  linalg.add ins(%a, %a : memref<?xi32>, memref<?xi32>) outs(%b : memref<?xi32>)
  linalg.add ins(%b, %b : memref<?xi32>, memref<?xi32>) outs(%c : memref<?xi32>)
  linalg.mul ins(%a, %c : memref<?xi32>, memref<?xi32>) outs(%c : memref<?xi32>)
  return %c : memref<?xi32>
}

func.func private @last(%m: memref<?xi32>) -> i32 {
  %v = affine.load %m[99] : memref<?xi32>
  return %v : i32
}

func.func @main() -> i32 {
  %n = arith.constant 100 : index
  %m = call @square(%n) : (index) -> memref<?xi32>
  %v = call @last(%m) : (memref<?xi32>) -> i32
  return %v : i32
}
