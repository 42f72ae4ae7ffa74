// RUN: devmem-opt %s --split-input-file --devmem-memref-pipeline --verify-diagnostics | FileCheck %s

!d = memref<1024xi8>
!t = memref<1024xi8, 1>
!tag = memref<1xi32>

// CHECK-LABEL: @never_awaited(
// CHECK: %[[A:.*]] = memref.alloc() : memref<1024xi8, 1>
// CHECK-NEXT: memref.dma_start {{.*}}, %[[A]][
// CHECK-NEXT: return
func.func @never_awaited(%in: !d, %tag: !tag) {
  %c0 = arith.constant 0 : index
  %n = arith.constant 1024 : index
  // expected-warning @below {{never freed, because asynchronous work may still be using it}}
  %a = memref.alloc() : !t
  // expected-note @below {{from here on}}
  memref.dma_start %in[%c0], %a[%c0], %n, %tag[%c0] : !d, !t, !tag
  return
}

// -----

!d = memref<1024xi8>
!t = memref<1024xi8, 1>
!tag = memref<1xi32>

func.func @freed_before_wait(%in: !d, %tag: !tag) {
  %c0 = arith.constant 0 : index
  %n = arith.constant 1024 : index
  // expected-note @below {{allocated here}}
  %a = memref.alloc() : !t
  // expected-note @below {{this may still be running}}
  memref.dma_start %in[%c0], %a[%c0], %n, %tag[%c0] : !d, !t, !tag
  // expected-warning @below {{possible free that is not ordered after asynchronous work}}
  memref.dealloc %a : !t
  memref.dma_wait %tag[%c0], %n : !tag
  return
}

func.func @affine_freed_before_wait(%in: !d, %tag: !tag) {
  %n = arith.constant 1024 : index
  // expected-note @below {{allocated here}}
  %a = memref.alloc() : !t
  // expected-note @below {{this may still be running}}
  affine.dma_start %in[0], %a[0], %tag[0], %n : !d, !t, !tag
  // expected-warning @below {{possible free that is not ordered after asynchronous work}}
  memref.dealloc %a : !t
  affine.dma_wait %tag[0], %n : !tag
  return
}

func.func @freed_after_wait(%in: !d, %tag: !tag) {
  %c0 = arith.constant 0 : index
  %n = arith.constant 1024 : index
  %a = memref.alloc() : !t
  memref.dma_start %in[%c0], %a[%c0], %n, %tag[%c0] : !d, !t, !tag
  memref.dma_wait %tag[%c0], %n : !tag
  memref.dealloc %a : !t
  return
}
