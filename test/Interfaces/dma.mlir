// A transfer ends at the next wait on its tag that leaves none in flight.

// RUN: devmem-opt %s --devmem-memref-pipeline --remarks-filter=devmem -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning: --implicit-check-not=error:

!d = memref<1024xi8>
!t = memref<1024xi8, 1>
!tag = memref<2xi32>

// CHECK-DAG: Function=awaited | Buffers=2, Bytes=1024,
func.func @awaited(%in: !d) {
  %c0 = arith.constant 0 : index
  %n = arith.constant 1024 : index
  %zero = arith.constant 0 : i8
  %tag = memref.alloca() : !tag
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  memref.dma_start %in[%c0], %a[%c0], %n, %tag[%c0] : !d, !t, !tag
  memref.dma_wait %tag[%c0], %n : !tag
  affine.store %zero, %b[0] : !t
  return
}

// CHECK-DAG: Function=in_flight | Buffers=2, Bytes=2048,
func.func @in_flight(%in: !d) {
  %c0 = arith.constant 0 : index
  %n = arith.constant 1024 : index
  %zero = arith.constant 0 : i8
  %tag = memref.alloca() : !tag
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  memref.dma_start %in[%c0], %a[%c0], %n, %tag[%c0] : !d, !t, !tag
  affine.store %zero, %b[0] : !t
  memref.dma_wait %tag[%c0], %n : !tag
  return
}

// Nothing says which of the two the first wait ends.
// CHECK-DAG: Function=two_on_one_tag | Buffers=3, Bytes=3072,
func.func @two_on_one_tag(%in: !d) {
  %c0 = arith.constant 0 : index
  %n = arith.constant 1024 : index
  %zero = arith.constant 0 : i8
  %tag = memref.alloca() : !tag
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %c = memref.alloc() : !t
  memref.dma_start %in[%c0], %a[%c0], %n, %tag[%c0] : !d, !t, !tag
  memref.dma_start %in[%c0], %b[%c0], %n, %tag[%c0] : !d, !t, !tag
  memref.dma_wait %tag[%c0], %n : !tag
  affine.store %zero, %c[0] : !t
  memref.dma_wait %tag[%c0], %n : !tag
  return
}

// CHECK-DAG: Function=two_awaited | Buffers=3, Bytes=2048,
func.func @two_awaited(%in: !d) {
  %c0 = arith.constant 0 : index
  %n = arith.constant 1024 : index
  %zero = arith.constant 0 : i8
  %tag = memref.alloca() : !tag
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %c = memref.alloc() : !t
  memref.dma_start %in[%c0], %a[%c0], %n, %tag[%c0] : !d, !t, !tag
  memref.dma_start %in[%c0], %b[%c0], %n, %tag[%c0] : !d, !t, !tag
  memref.dma_wait %tag[%c0], %n : !tag
  memref.dma_wait %tag[%c0], %n : !tag
  affine.store %zero, %c[0] : !t
  return
}

// Each element of a tag counts by itself.
// CHECK-DAG: Function=two_elements | Buffers=3, Bytes=2048,
func.func @two_elements(%in: !d) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1024 : index
  %zero = arith.constant 0 : i8
  %tag = memref.alloca() : !tag
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %c = memref.alloc() : !t
  memref.dma_start %in[%c0], %a[%c0], %n, %tag[%c0] : !d, !t, !tag
  memref.dma_start %in[%c0], %b[%c0], %n, %tag[%c1] : !d, !t, !tag
  memref.dma_wait %tag[%c0], %n : !tag
  affine.store %zero, %c[0] : !t
  memref.dma_wait %tag[%c1], %n : !tag
  return
}

// %i and %j may be one element.
// CHECK-DAG: Function=dynamic_elements | Buffers=3, Bytes=3072,
func.func @dynamic_elements(%in: !d, %i: index, %j: index) {
  %c0 = arith.constant 0 : index
  %n = arith.constant 1024 : index
  %zero = arith.constant 0 : i8
  %tag = memref.alloca() : !tag
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %c = memref.alloc() : !t
  memref.dma_start %in[%c0], %a[%c0], %n, %tag[%i] : !d, !t, !tag
  memref.dma_start %in[%c0], %b[%c0], %n, %tag[%j] : !d, !t, !tag
  memref.dma_wait %tag[%i], %n : !tag
  affine.store %zero, %c[0] : !t
  memref.dma_wait %tag[%j], %n : !tag
  return
}

// CHECK-DAG: Function=dynamic_awaited | Buffers=3, Bytes=2048,
func.func @dynamic_awaited(%in: !d, %i: index, %j: index) {
  %c0 = arith.constant 0 : index
  %n = arith.constant 1024 : index
  %zero = arith.constant 0 : i8
  %tag = memref.alloca() : !tag
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %c = memref.alloc() : !t
  memref.dma_start %in[%c0], %a[%c0], %n, %tag[%i] : !d, !t, !tag
  memref.dma_start %in[%c0], %b[%c0], %n, %tag[%j] : !d, !t, !tag
  memref.dma_wait %tag[%i], %n : !tag
  memref.dma_wait %tag[%j], %n : !tag
  affine.store %zero, %c[0] : !t
  return
}

// The transfers cannot be counted, so they last until the last wait.
// CHECK-DAG: Function=uncounted | Buffers=3, Bytes=2048,
func.func @uncounted(%in: !d) {
  %c0 = arith.constant 0 : index
  %n = arith.constant 1024 : index
  %zero = arith.constant 0 : i8
  %tag = memref.alloca() : !tag
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %c = memref.alloc() : !t
  affine.for %k = 0 to 2 {
    memref.dma_start %in[%c0], %a[%c0], %n, %tag[%k] : !d, !t, !tag
  }
  affine.store %zero, %b[0] : !t
  affine.for %k = 0 to 2 {
    memref.dma_wait %tag[%k], %n : !tag
  }
  affine.store %zero, %c[0] : !t
  return
}

// CHECK-DAG: Function=affine_awaited | Buffers=2, Bytes=1024,
func.func @affine_awaited(%in: !d) {
  %n = arith.constant 1024 : index
  %zero = arith.constant 0 : i8
  %tag = memref.alloca() : !tag
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  affine.dma_start %in[0], %a[0], %tag[0], %n : !d, !t, !tag
  affine.dma_wait %tag[0], %n : !tag
  affine.store %zero, %b[0] : !t
  return
}

// CHECK-DAG: Function=affine_in_flight | Buffers=2, Bytes=2048,
func.func @affine_in_flight(%in: !d) {
  %n = arith.constant 1024 : index
  %zero = arith.constant 0 : i8
  %tag = memref.alloca() : !tag
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  affine.dma_start %in[0], %a[0], %tag[0], %n : !d, !t, !tag
  affine.store %zero, %b[0] : !t
  affine.dma_wait %tag[0], %n : !tag
  return
}

// CHECK-DAG: Function=affine_two_on_one_tag | Buffers=3, Bytes=3072,
func.func @affine_two_on_one_tag(%in: !d) {
  %n = arith.constant 1024 : index
  %zero = arith.constant 0 : i8
  %tag = memref.alloca() : !tag
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %c = memref.alloc() : !t
  affine.dma_start %in[0], %a[0], %tag[0], %n : !d, !t, !tag
  affine.dma_start %in[0], %b[0], %tag[0], %n : !d, !t, !tag
  affine.dma_wait %tag[0], %n : !tag
  affine.store %zero, %c[0] : !t
  affine.dma_wait %tag[0], %n : !tag
  return
}

// CHECK-DAG: Function=affine_two_elements | Buffers=3, Bytes=2048,
func.func @affine_two_elements(%in: !d) {
  %n = arith.constant 1024 : index
  %zero = arith.constant 0 : i8
  %tag = memref.alloca() : !tag
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %c = memref.alloc() : !t
  affine.dma_start %in[0], %a[0], %tag[0], %n : !d, !t, !tag
  affine.dma_start %in[0], %b[0], %tag[1], %n : !d, !t, !tag
  affine.dma_wait %tag[0], %n : !tag
  affine.store %zero, %c[0] : !t
  affine.dma_wait %tag[1], %n : !tag
  return
}

// CHECK-DAG: Function=affine_dynamic_elements | Buffers=3, Bytes=3072,
func.func @affine_dynamic_elements(%in: !d, %i: index, %j: index) {
  %n = arith.constant 1024 : index
  %zero = arith.constant 0 : i8
  %tag = memref.alloca() : !tag
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %c = memref.alloc() : !t
  affine.dma_start %in[0], %a[0], %tag[symbol(%i)], %n : !d, !t, !tag
  affine.dma_start %in[0], %b[0], %tag[symbol(%j)], %n : !d, !t, !tag
  affine.dma_wait %tag[symbol(%i)], %n : !tag
  affine.store %zero, %c[0] : !t
  affine.dma_wait %tag[symbol(%j)], %n : !tag
  return
}
