// DEFINE: %{entry} =
// DEFINE: %{fails} = not %{cuda-run} %s --entry=%{entry} 2>&1 | FileCheck %s --check-prefix
// RUN: export FAKE_CUDA_CAPACITY=67108864
// RUN: export FAKE_CUDA_LEAKS=2

// REDEFINE: %{entry} = full
// RUN: %{fails}=FULL
// RUN: env FAKE_CUDA_NO_DEVICE=1 %{fails}=NO-DEVICE
// RUN: env FAKE_CUDA_STUB=1 %{fails}=STUB
// RUN: env LD_LIBRARY_PATH=%{fake}/no-mem-alloc %{fails}=OLD
// RUN: mkdir -p %t && touch %t/libcuda.so.1 && env LD_LIBRARY_PATH=%t %{fails}=NO-DRIVER
// NO-DRIVER: error: no CUDA driver
// NO-DEVICE: error: no CUDA device: cuInit failed with CUDA_ERROR_NO_DEVICE (100)
// STUB: error: no CUDA driver: libcuda.so.1 is the toolkit's link stub
// OLD: error: no CUDA driver, or one older than 12.0: no library defines 'cuMemAlloc_v2'
func.func @full() -> i64 {
  %device = arith.constant 1 : i32
  %bytes = arith.constant 100000000 : index
  // FULL: failures.mlir:[[@LINE+2]]:8: error: out of memory: cuMemAlloc_v2 failed with CUDA_ERROR_OUT_OF_MEMORY (2)
  // FULL-SAME: for 100000000 bytes on device 1; the device's memory is 67108864
  %p = devmem.target_allocmem %device : i32, i8, %bytes : index
  return %p : i64
}

// REDEFINE: %{entry} = missing
// RUN: %{fails}=MISSING
// MISSING: error: no such CUDA device: cuDeviceGet failed with CUDA_ERROR_INVALID_DEVICE (101) for 8 bytes on device 2
func.func @missing() -> i64 {
  %device = devmem.device_count
  %p = devmem.target_allocmem %device : i32, i64
  return %p : i64
}

// REDEFINE: %{entry} = limit
// RUN: %{fails}=LIMIT
// RUN: env FAKE_CUDA_NO_POOLS=1 %{fails}=NO-POOLS
// LIMIT: error: out of memory: cannot allocate 3072 bytes from a native pool with 3072 in use; the pool's limit is 4096
// LIMIT-NOT: leaked
// NO-POOLS: error: cuMemPoolCreate failed with CUDA_ERROR_NOT_SUPPORTED (801) on device 0
func.func @limit() -> (i64, i64) {
  %device = arith.constant 0 : i32
  %limit = arith.constant 4096 : index
  %bytes = arith.constant 3072 : index
  %pool = devmem.pool.create %device limit %limit initial %limit : !devmem.pool<device, native>
  %a = devmem.storage.alloc %pool, %bytes : !devmem.pool<device, native> -> !devmem.storage<device>
  %b = devmem.storage.alloc %pool, %bytes : !devmem.pool<device, native> -> !devmem.storage<device>
  %x = devmem.storage.address %a : !devmem.storage<device>
  %y = devmem.storage.address %b : !devmem.storage<device>
  return %x, %y : i64, i64
}

// REDEFINE: %{entry} = overlap
// RUN: %{fails}=OVERLAP
// OVERLAP: error: argument 0 and argument 1 overlap and one is written
func.func @copy(%in: memref<4xf32>, %out: memref<4xf32>) {
  linalg.copy ins(%in : memref<4xf32>) outs(%out : memref<4xf32>)
  return
}

func.func @overlap() {
  %both = memref.alloca() : memref<4xf32>
  call @copy(%both, %both) : (memref<4xf32>, memref<4xf32>) -> ()
  return
}
