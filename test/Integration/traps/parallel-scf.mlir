// RUN: %S/../Inputs/check.sh %s

// Every iteration of scf.parallel needs its own scratch buffer, as does a function it calls.
// Iterations wait for each other, so a shared slot fails every time; the wait is bounded, so
// a sequential lowering still ends.
// expect: ( 0, 1, 2, 3 )
// expect: ( 0, 1, 2, 3 )
!buf = memref<16xindex>
func.func private @usleep(i32) -> i32
func.func private @omp_set_num_threads(i32)
func.func @meet(%arrived: memref<i32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c200 = arith.constant 200 : index
  %k0 = arith.constant 0 : i32
  %k1 = arith.constant 1 : i32
  %k4 = arith.constant 4 : i32
  %k1000 = arith.constant 1000 : i32
  %before = memref.atomic_rmw addi %k1, %arrived[] : (i32, memref<i32>) -> i32
  scf.for %try = %c0 to %c200 step %c1 {
    %count = memref.atomic_rmw addi %k0, %arrived[] : (i32, memref<i32>) -> i32
    %missing = arith.cmpi slt, %count, %k4 : i32
    scf.if %missing {
      %status = func.call @usleep(%k1000) : (i32) -> i32
    }
  }
  return
}
func.func @echo(%i: index, %arrived: memref<i32>) -> index {
  %c0 = arith.constant 0 : index
  %scratch = memref.alloc() : !buf
  memref.store %i, %scratch[%c0] : !buf
  call @meet(%arrived) : (memref<i32>) -> ()
  %v = memref.load %scratch[%c0] : !buf
  return %v : index
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %k0 = arith.constant 0 : i32
  %k4 = arith.constant 4 : i32
  call @omp_set_num_threads(%k4) : (i32) -> ()
  %out = memref.alloca() : memref<4xindex>
  %arrived = memref.alloca() : memref<i32>
  memref.store %k0, %arrived[] : memref<i32>
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %scratch = memref.alloc() : !buf
    memref.store %i, %scratch[%c0] : !buf
    func.call @meet(%arrived) : (memref<i32>) -> ()
    %v = memref.load %scratch[%c0] : !buf
    memref.store %v, %out[%i] : memref<4xindex>
  }
  %direct = vector.load %out[%c0] : memref<4xindex>, vector<4xindex>
  vector.print %direct : vector<4xindex>
  memref.store %k0, %arrived[] : memref<i32>
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %v = func.call @echo(%i, %arrived) : (index, memref<i32>) -> index
    memref.store %v, %out[%i] : memref<4xindex>
  }
  %called = vector.load %out[%c0] : memref<4xindex>, vector<4xindex>
  vector.print %called : vector<4xindex>
  return
}
