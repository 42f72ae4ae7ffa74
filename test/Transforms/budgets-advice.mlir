// A budget that fails says whether another order of the ops meets it.

// RUN: not devmem-opt %s --devmem-memref-pipeline=max-workspace-bytes=3MiB 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,ORDER --implicit-check-not=error:
// RUN: devmem-opt %s --devmem-memref-pipeline='max-workspace-bytes=3MiB reorder=true' -o %t
// RUN: not devmem-opt %s --devmem-memref-pipeline=max-workspace-bytes=1MiB 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error: --implicit-check-not=reorder=
// RUN: not devmem-opt %s --devmem-memref-pipeline='max-workspace-bytes=1MiB reorder=true'

// The same with the program's own frees.
// RUN: mlir-opt %s --buffer-deallocation-pipeline --optimize-allocation-liveness \
// RUN:   | not devmem-opt --devmem-openmp-pipeline=max-workspace-bytes=3MiB 2>&1 | FileCheck %s --check-prefixes=CHECK,ORDER

// CHECK: error: need {{[0-9]+}}, but max-workspace-bytes is
// ORDER: note: the ops fit in another order; set 'reorder=true'
// CHECK: note: this budget only checks; 'fit=SIZE' recomputes and chunks ops

!big = memref<512x1024xf32>
!sums = memref<512xf32>
func.func @forward(%x: !big, %y: !sums) {
  %a = memref.alloc() : !big
  linalg.exp ins(%x : !big) outs(%a : !big)
  %b = memref.alloc() : !big
  linalg.sqrt ins(%x : !big) outs(%b : !big)
  %sums = memref.alloc() : !sums
  linalg.copy ins(%y : !sums) outs(%sums : !sums)
  linalg.reduce { arith.addf } ins(%a : !big) outs(%sums : !sums) dimensions = [1]
  linalg.reduce { arith.addf } ins(%b : !big) outs(%sums : !sums) dimensions = [1]
  linalg.exp ins(%sums : !sums) outs(%y : !sums)
  return
}
