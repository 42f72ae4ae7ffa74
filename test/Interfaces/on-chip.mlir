// A double-buffered kernel with three tiles live in space 1, and a larger buffer in the default
// space. Each space has its own arena, budget and name.

// RUN: devmem-opt %s --devmem-memref-pipeline --remarks-filter=devmem 2> %t.remarks | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK --implicit-check-not=warning: --implicit-check-not=Missed \
// RUN:   < %t.remarks
// CHECK-DAG: memref.alloc() {{.*}} : memref<49152xi8, 1>
// CHECK-DAG: memref.alloc() {{.*}} : memref<1048768xi8>
// CHECK-NOT: memref.alloc
// CHECK-COUNT-2: memref.dealloc
// REMARK-DAG: Buffers=5, Bytes=49152, LowerBound=49152, Memory="host, space 1"
// REMARK-DAG: Buffers=5, Bytes=1048768, LowerBound=1048768, Memory=host{{$|, RemarkId}}

// The budget holds the larger arena, and not the sum of both.
// RUN: devmem-opt %s --devmem-memref-pipeline='max-workspace-bytes=1048768 report=%t.json' \
// RUN:   | FileCheck %s
// RUN: FileCheck %s --check-prefix=REPORT --implicit-check-not="function needs" < %t.json
// REPORT-DAG: "memory": "host, space 1", "height": 49152,
// REPORT-DAG: "memory": "host", "height": 1048768,

// RUN: not devmem-opt %s --devmem-memref-pipeline=max-workspace-bytes=64KiB 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DEFAULT --implicit-check-not=error:
// DEFAULT: error: need 1048768, but max-workspace-bytes is 65536; for the workspace of @kernel (host)

// A budget that fails still leaves a report.
// RUN: rm %t.json
// RUN: not devmem-opt %s --devmem-memref-pipeline='max-workspace-bytes=32KiB report=%t.json' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SPACE
// RUN: %python -m json.tool %t.json | FileCheck %s --check-prefix=FAILED
// SPACE: error: need 49152, but max-workspace-bytes is 32768; for the workspace of @kernel (host, space 1)
// FAILED: "memory": "host, space 1",
// FAILED-NEXT: "height": 49152,
// FAILED: "note": "The function needs 49152 bytes of this memory, but max-workspace-bytes is 32768."

!d = memref<64x4096xf32>
!t = memref<4096xf32, 1>
func.func @kernel(%in: !d, %out: !d) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c62 = arith.constant 62 : index
  %n = arith.constant 4096 : index
  %mid = memref.alloc() : !d
  %ping = memref.alloc() : !t
  %pong = memref.alloc() : !t
  %res = memref.alloc() : !t
  %tag0 = memref.alloc() : memref<1xi32>
  %tag1 = memref.alloc() : memref<1xi32>
  %tago = memref.alloc() : memref<1xi32>
  memref.dma_start %in[%c0, %c0], %ping[%c0], %n, %tag0[%c0] : !d, !t, memref<1xi32>
  scf.for %i = %c0 to %c62 step %c2 {
    %i1 = arith.addi %i, %c1 : index
    %i2 = arith.addi %i, %c2 : index
    memref.dma_start %in[%i1, %c0], %pong[%c0], %n, %tag1[%c0] : !d, !t, memref<1xi32>
    memref.dma_wait %tag0[%c0], %n : memref<1xi32>
    linalg.exp ins(%ping : !t) outs(%res : !t)
    memref.dma_start %res[%c0], %mid[%i, %c0], %n, %tago[%c0] : !t, !d, memref<1xi32>
    memref.dma_start %in[%i2, %c0], %ping[%c0], %n, %tag0[%c0] : !d, !t, memref<1xi32>
    memref.dma_wait %tago[%c0], %n : memref<1xi32>
    memref.dma_wait %tag1[%c0], %n : memref<1xi32>
    linalg.exp ins(%pong : !t) outs(%res : !t)
    memref.dma_start %res[%c0], %mid[%i1, %c0], %n, %tago[%c0] : !t, !d, memref<1xi32>
    memref.dma_wait %tago[%c0], %n : memref<1xi32>
  }
  memref.dma_wait %tag0[%c0], %n : memref<1xi32>
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %tag2 = memref.alloc() : memref<1xi32>
  scf.for %i = %c0 to %c62 step %c1 {
    memref.dma_start %mid[%i, %c0], %a[%c0], %n, %tag2[%c0] : !d, !t, memref<1xi32>
    memref.dma_wait %tag2[%c0], %n : memref<1xi32>
    linalg.sqrt ins(%a : !t) outs(%b : !t)
    memref.dma_start %b[%c0], %out[%i, %c0], %n, %tag2[%c0] : !t, !d, memref<1xi32>
    memref.dma_wait %tag2[%c0], %n : memref<1xi32>
  }
  return
}
