// RUN: devmem-opt %s --devmem-openmp-pipeline -o %t.once
// RUN: devmem-opt %t.once --devmem-openmp-pipeline | diff %t.once -
// RUN: devmem-opt %s --devmem-memref-pipeline -o %t.once
// RUN: devmem-opt %t.once --devmem-memref-pipeline --remarks-filter=devmem 2>%t.remarks | diff %t.once -
// RUN: FileCheck %s < %t.remarks
// CHECK: a pipeline has already placed this module's memory

// The printed pipeline does the same.
// RUN: devmem-opt %s --devmem-memref-pipeline --dump-pass-pipeline -o /dev/null 2>&1 | tail -n +2 > %t.passes
// RUN: %python -c "import subprocess, sys; subprocess.run(['devmem-opt', sys.argv[1], '--pass-pipeline=' + ''.join(map(str.strip, sys.stdin))])" %s < %t.passes | diff %t.once -

func.func private @lend() -> memref<4xf32>

// No memref.dealloc is left of this, which must not make a second run take over
// the frees: it would free what @lend returns, and copy the result.
func.func @explicit(%n: index, %m: memref<?xf32>) -> memref<?xf32> {
  %lent = call @lend() : () -> memref<4xf32>
  %a = memref.alloc(%n) : memref<?xf32>
  memref.copy %m, %a : memref<?xf32> to memref<?xf32>
  memref.dealloc %a : memref<?xf32>
  return %m : memref<?xf32>
}
