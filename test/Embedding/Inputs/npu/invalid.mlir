func.func @no_counter() {
  // expected-error @below {{needs a body with one index argument}}
  npu.repeat 2 {
  ^bb0:
  }
  return
}

// -----

func.func @no_wait(%a: memref<4xi32>, %b: memref<4xi32>) {
  // expected-error @below {{needs one npu.dma_wait as its only user}}
  %token = npu.dma_start %a to %b : memref<4xi32>, memref<4xi32>
  return
}

// -----

func.func @no_start(%token: !npu.token) {
  // expected-error @below {{needs the result of an npu.dma_start}}
  npu.dma_wait %token
  return
}
