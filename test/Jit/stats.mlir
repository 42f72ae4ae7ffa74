// RUN: export LSAN_OPTIONS=detect_leaks=0
// RUN: devmem-run %s --target=stock --stats-function=work 2>&1 | FileCheck %s
// RUN: not devmem-run %s --target=stock --fail-on-leak 2>&1 | FileCheck %s --check-prefix=LEAK

// A call's peak does not count what was allocated before it.
// CHECK:      stats work#1: allocations=2 peak-bytes=1100 malloc-calls=2 malloc-peak=1100
// CHECK-SAME: vendor-calls=0 vendor-peak=0 pool-calls=0 pool-peak=0{{$}}
// CHECK-NEXT: stats work#2: allocations=2 peak-bytes=107 malloc-calls=2 malloc-peak=107
// CHECK-NEXT: stats total: allocations=5 peak-bytes=1124 malloc-calls=5 malloc-peak=1124
// CHECK-SAME: leaked-blocks=1 leaked-bytes=24{{$}}
// LEAK: error: leaked 24 bytes in 1 block(s)

// Keeps a buffer from being optimized away.
func.func @touch(%m: memref<?xi8>) {
  return
}

func.func @work(%n: index) {
  %c100 = arith.constant 100 : index
  %a = memref.alloc(%n) : memref<?xi8>
  %b = memref.alloc(%c100) : memref<?xi8>
  call @touch(%a) : (memref<?xi8>) -> ()
  call @touch(%b) : (memref<?xi8>) -> ()
  memref.dealloc %a : memref<?xi8>
  memref.dealloc %b : memref<?xi8>
  return
}

func.func @main() {
  %c7 = arith.constant 7 : index
  %c24 = arith.constant 24 : index
  %c1000 = arith.constant 1000 : index
  %leaked = memref.alloc(%c24) : memref<?xi8>
  call @touch(%leaked) : (memref<?xi8>) -> ()
  call @work(%c1000) : (index) -> ()
  call @work(%c7) : (index) -> ()
  return
}
