// Pool requests and vendor calls are counted apart, and a failure releases both.

// RUN: devmem-run %s --stats 2>&1 | FileCheck %s
// RUN: not devmem-run %s --stats --entry=exhaust 2>&1 | FileCheck %s --check-prefix=FAIL

func.func @touch(%m: memref<?xi8>) {
  return
}

func.func @use(%last: index) {
  // Needs libomptarget to start its devices in this process.
  %device = arith.constant 2 : i32
  %limit = arith.constant 1048576 : index
  %n = arith.constant 1024 : index
  %raw = devmem.target_allocmem %device : i32, i8, %n : index
  %zero = arith.constant 0 : i8
  devmem.target_memset %raw on %device with %zero, %n : i8
  %pool = devmem.pool.create %device naive limit %limit : !devmem.pool<device>
  %a = devmem.alloc %device scope(device) from %pool (%n) : memref<?xi8>
  // FAIL: pools.mlir:[[@LINE+1]]:8: error: {{.*}}limit
  %b = devmem.alloc %device scope(device) from %pool (%last) : memref<?xi8>
  call @touch(%a) : (memref<?xi8>) -> ()
  call @touch(%b) : (memref<?xi8>) -> ()
  devmem.dealloc %device scope(device) from %pool %a : memref<?xi8>
  devmem.dealloc %device scope(device) from %pool %b : memref<?xi8>
  devmem.pool.destroy %pool : !devmem.pool<device>
  devmem.target_freemem %device, %raw : i32, i64
  return
}

// CHECK:      stats total: allocations=3 peak-bytes=4096 malloc-calls=0 malloc-peak=0
// CHECK-SAME: vendor-calls=3 vendor-peak={{[0-9]+}} pool-calls=2 pool-peak=3072 leaked-blocks=0
func.func @main() {
  %n = arith.constant 2048 : index
  call @use(%n) : (index) -> ()
  return
}

// FAIL: stats total: allocations=2 {{.*}} leaked-blocks=0
func.func @exhaust() {
  %n = arith.constant 1048576 : index
  call @use(%n) : (index) -> ()
  return
}
