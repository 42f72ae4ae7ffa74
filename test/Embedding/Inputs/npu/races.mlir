// In each function, buffers would share bytes if a transfer were over at its start.
!matrix = memref<4x256xi32>
!vector = memref<256xi32>
!row = memref<256xi32, strided<[1], offset: ?>>

func.func private @show(%buffer: !vector) {
  %last = arith.constant 255 : index
  %v = memref.load %buffer[%last] : !vector
  vector.print %v : i32
  return
}

// The source's last mention is the start.
// PLAN-DAG: Function=source | Buffers=3, Bytes=3072,
// EARLY-DAG: Function=source | Buffers=3, Bytes=2048,
// CHECK: 5
// CHECK-NEXT: 3
func.func @source() {
  %three = arith.constant 3 : i32
  %five = arith.constant 5 : i32
  %a = memref.alloc() : !vector
  %b = memref.alloc() : !vector
  %other = memref.alloc() : !vector
  linalg.fill ins(%three : i32) outs(%a : !vector)
  %token = npu.dma_start %a to %b : !vector, !vector
  linalg.fill ins(%five : i32) outs(%other : !vector)
  call @show(%other) : (!vector) -> ()
  npu.dma_wait %token
  call @show(%b) : (!vector) -> ()
  return
}

// Nothing reads the target, but the engine still writes it.
// PLAN-DAG: Function=target | Buffers=3, Bytes=3072,
// EARLY-DAG: Function=target | Buffers=3, Bytes=2048,
// CHECK-NEXT: 5
// CHECK-NEXT: 5
// CHECK-NEXT: 3
func.func @target() {
  %three = arith.constant 3 : i32
  %five = arith.constant 5 : i32
  %a = memref.alloc() : !vector
  %unread = memref.alloc() : !vector
  %other = memref.alloc() : !vector
  linalg.fill ins(%three : i32) outs(%a : !vector)
  %token = npu.dma_start %a to %unread : !vector, !vector
  linalg.fill ins(%five : i32) outs(%other : !vector)
  call @show(%other) : (!vector) -> ()
  npu.dma_wait %token
  call @show(%other) : (!vector) -> ()
  call @show(%a) : (!vector) -> ()
  return
}

// The square is the last op to name %a, but may not take its place.
// PLAN-DAG: Function=in_place | Buffers=3, Bytes=3072,
// EARLY-DAG: Function=in_place | Buffers=3, Bytes=2048,
// CHECK-NEXT: 3
// CHECK-NEXT: 9
func.func @in_place() {
  %three = arith.constant 3 : i32
  %a = memref.alloc() : !vector
  %b = memref.alloc() : !vector
  %square = memref.alloc() : !vector
  linalg.fill ins(%three : i32) outs(%a : !vector)
  %token = npu.dma_start %a to %b : !vector, !vector
  npu.square %a into %square : !vector, !vector
  npu.dma_wait %token
  call @show(%b) : (!vector) -> ()
  call @show(%square) : (!vector) -> ()
  return
}

// A wait ends only its own transfer: %c may lie on %b, and not on %a.
// PLAN-DAG: Function=out_of_order | Buffers=5, Bytes=4096,
// EARLY-DAG: Function=out_of_order | Buffers=5, Bytes=3072,
// CHECK-NEXT: 7
// CHECK-NEXT: 3
// CHECK-NEXT: 5
func.func @out_of_order() {
  %three = arith.constant 3 : i32
  %five = arith.constant 5 : i32
  %seven = arith.constant 7 : i32
  %a = memref.alloc() : !vector
  %b = memref.alloc() : !vector
  %c = memref.alloc() : !vector
  %x = memref.alloc() : !vector
  %y = memref.alloc() : !vector
  linalg.fill ins(%three : i32) outs(%a : !vector)
  %first = npu.dma_start %a to %x : !vector, !vector
  linalg.fill ins(%five : i32) outs(%b : !vector)
  %second = npu.dma_start %b to %y : !vector, !vector
  npu.dma_wait %second
  linalg.fill ins(%seven : i32) outs(%c : !vector)
  call @show(%c) : (!vector) -> ()
  npu.dma_wait %first
  call @show(%x) : (!vector) -> ()
  call @show(%y) : (!vector) -> ()
  return
}

// A transfer from a view is in flight during a loop, which has transfers of its own.
// PLAN-DAG: Function=loop | Buffers=5, Bytes=8192,
// EARLY-DAG: Function=loop | Buffers=5, Bytes=5120,
// CHECK-NEXT: 7
// CHECK-NEXT: 0
// CHECK-NEXT: 7
// CHECK-NEXT: 1
// CHECK-NEXT: 3
func.func @loop() {
  %c2 = arith.constant 2 : index
  %three = arith.constant 3 : i32
  %seven = arith.constant 7 : i32
  %matrix = memref.alloc() : !matrix
  %kept = memref.alloc() : !vector
  linalg.fill ins(%three : i32) outs(%matrix : !matrix)
  %row = npu.row %matrix[%c2] : !matrix
  %long = npu.dma_start %row to %kept : !row, !vector
  npu.repeat 2 {
  ^bb0(%i: index):
    %n = arith.index_cast %i : index to i32
    %a = memref.alloc() : !vector
    %b = memref.alloc() : !vector
    %other = memref.alloc() : !vector
    linalg.fill ins(%n : i32) outs(%a : !vector)
    %token = npu.dma_start %a to %b : !vector, !vector
    linalg.fill ins(%seven : i32) outs(%other : !vector)
    func.call @show(%other) : (!vector) -> ()
    npu.dma_wait %token
    func.call @show(%b) : (!vector) -> ()
  }
  npu.dma_wait %long
  call @show(%kept) : (!vector) -> ()
  return
}

func.func @main() {
  call @source() : () -> ()
  call @target() : () -> ()
  call @in_place() : () -> ()
  call @out_of_order() : () -> ()
  call @loop() : () -> ()
  return
}
