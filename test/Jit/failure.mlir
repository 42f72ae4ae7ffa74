// A failure ends the call with an error, and releases what the call held.

// DEFINE: %{run} = devmem-run %s --target=stock --stats
// RUN: not %{run} --entry=assertion 2>&1 | FileCheck %s --check-prefixes=ASSERT,CLEAN
// RUN: not %{run} --entry=assertion -O3 2>&1 | FileCheck %s --check-prefixes=ASSERT,CLEAN
// RUN: not %{run} --entry=huge 2>&1 | FileCheck %s --check-prefixes=HUGE,CLEAN
// RUN: not %{run} --entry=overflow 2>&1 | FileCheck %s --check-prefixes=OVERFLOW,CLEAN
// RUN: not %{run} --entry=after_parallel 2>&1 | FileCheck %s --check-prefixes=ASSERT,CLEAN
// RUN: not --crash %{run} --entry=in_parallel 2>&1 | FileCheck %s --check-prefix=ASSERT
// RUN: not --crash %{run} --entry=beside_task 2>&1 | FileCheck %s --check-prefix=ASSERT

func.func @touch(%m: memref<?xf32>) {
  return
}

func.func @check(%ok: i1) {
  // ASSERT: failure.mlir:[[@LINE+1]]:3: error: 100% wrong
  cf.assert %ok, "100% wrong"
  return
}

func.func @allocate(%n: index) {
  %held = memref.alloc() : memref<8xf32>
  %unsized = memref.cast %held : memref<8xf32> to memref<?xf32>
  call @touch(%unsized) : (memref<?xf32>) -> ()
  // HUGE: :[[@LINE+2]]:8: error: out of memory: malloc could not allocate 4611686018427387904 bytes
  // OVERFLOW: :[[@LINE+1]]:8: error: the size of the buffer is negative or overflows
  %m = memref.alloc(%n) : memref<?xf32>
  call @touch(%m) : (memref<?xf32>) -> ()
  memref.dealloc %m : memref<?xf32>
  memref.dealloc %held : memref<8xf32>
  return
}

// CLEAN: stats total: {{.*}} leaked-blocks=0 leaked-bytes=0

// More buffers than a frame records inline.
func.func @assertion() {
  %false = arith.constant false
  affine.for %i = 1 to 40 {
    %m = memref.alloc(%i) : memref<?xf32>
    func.call @touch(%m) : (memref<?xf32>) -> ()
  }
  call @check(%false) : (i1) -> ()
  return
}

func.func @huge() {
  %n = arith.constant 0x1000000000000000 : index
  call @allocate(%n) : (index) -> ()
  return
}

func.func @overflow() {
  %n = arith.constant 0x4000000000000001 : index
  call @allocate(%n) : (index) -> ()
  return
}

func.func private @omp_get_thread_num() -> i32

// What another thread has freed is not freed again.
func.func @after_parallel() {
  %false = arith.constant false
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %n = arith.constant 8 : index
  %held = memref.alloc(%n) : memref<?xf32>
  %given = memref.alloc(%n) : memref<?xf32>
  call @touch(%held) : (memref<?xf32>) -> ()
  call @touch(%given) : (memref<?xf32>) -> ()
  omp.parallel num_threads(%two : i32) {
    %thread = func.call @omp_get_thread_num() : () -> i32
    %is_worker = arith.cmpi eq, %thread, %one : i32
    scf.if %is_worker {
      memref.dealloc %given : memref<?xf32>
    }
    omp.terminator
  }
  call @check(%false) : (i1) -> ()
  return
}

func.func @in_parallel() {
  %false = arith.constant false
  %one = arith.constant 1 : i32
  omp.parallel num_threads(%one : i32) {
    func.call @check(%false) : (i1) -> ()
    omp.terminator
  }
  return
}

func.func @beside_task() {
  %false = arith.constant false
  %done = async.execute {
    async.yield
  }
  call @check(%false) : (i1) -> ()
  async.await %done : !async.token
  return
}
