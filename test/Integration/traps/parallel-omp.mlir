// RUN: %S/../Inputs/check.sh %s

// The body of omp.parallel is not a loop, yet every thread needs its own scratch buffer.
// expect: ( 0, 1, 2, 3 )
!buf = memref<16xi32>
func.func private @omp_get_thread_num() -> i32
func.func @main() {
  %c0 = arith.constant 0 : index
  %k4 = arith.constant 4 : i32
  %out = memref.alloc() : memref<4xi32>
  omp.parallel num_threads(%k4 : i32) {
    %thread = func.call @omp_get_thread_num() : () -> i32
    %scratch = memref.alloc() : !buf
    memref.store %thread, %scratch[%c0] : !buf
    omp.barrier
    %v = memref.load %scratch[%c0] : !buf
    %i = arith.index_cast %thread : i32 to index
    memref.store %v, %out[%i] : memref<4xi32>
    memref.dealloc %scratch : !buf
    omp.terminator
  }
  %all = vector.load %out[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %all : vector<4xi32>
  memref.dealloc %out : memref<4xi32>
  return
}
