// An argument that is returned without being donated is copied for outside callers.
// RUN: devmem-opt %s --devmem-memref-pipeline --remarks-filter=devmem -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=CopiedArgument
// RUN: devmem-opt %s --devmem-memref-pipeline=caller-workspace=true --remarks-filter=devmem \
// RUN:   -o /dev/null 2>&1 | FileCheck %s --implicit-check-not=CopiedArgument
// RUN: devmem-run %s --stats-function=same 2>&1 | FileCheck %s --check-prefix=STATS

// STATS: stats same#1: allocations=0
// STATS-NEXT: stats total

// CHECK-DAG: CopiedArgument {{.*}}result 0 may lie in argument 1, so each call copies 32 bytes{{.*}}mark the argument {devmem.donated_to = 0 : i64}
func.func @same(%v: f32, %cache: memref<8xf32>) -> memref<8xf32> {
  linalg.fill ins(%v : f32) outs(%cache : memref<8xf32>)
  return %cache : memref<8xf32>
}

// CHECK-DAG: CopiedArgument {{.*}}copies 8 bytes times its dynamic extents{{.*}}mark the result {devmem.borrowed}
func.func @view(%x: memref<8x2xf32>) -> memref<?x2xf32> {
  %view = memref.cast %x : memref<8x2xf32> to memref<?x2xf32>
  return %view : memref<?x2xf32>
}

func.func @donated(%cache: memref<8xf32> {devmem.donated_to = 0 : i64}) -> memref<8xf32> {
  return %cache : memref<8xf32>
}

// It has the name that the body of @same would get, and its calls do not count.
func.func private @same_body() {
  return
}

func.func @main() {
  %one = arith.constant 1.0 : f32
  %cache = memref.alloc() : memref<8xf32>
  call @same_body() : () -> ()
  %same = call @same(%one, %cache) : (f32, memref<8xf32>) -> memref<8xf32>
  return
}
