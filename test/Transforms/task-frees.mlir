// A buffer is freed once the tasks that use it are over. A warning would fail these runs.
// DEFINE: %{run} = env OMP_NUM_THREADS=2 MALLOC_PERTURB_=165 devmem-run %s --fail-on-leak
// DEFINE: %{check} = 2>&1 | FileCheck %s --match-full-lines --implicit-check-not={{warning.*}}
// RUN: %{run} %{check}
// RUN: %{run} --plan=false %{check}
// RUN: %{run} --target=memref -O3 %{check}

!buf = memref<16xi32>
!future = !async.value<!buf>
memref.global "private" @total : memref<i32> = dense<0>
func.func private @set(%m: !buf, %v: i32) {
  linalg.fill ins(%v : i32) outs(%m : !buf)
  return
}
func.func private @count(%m: !buf) {
  %c9 = arith.constant 9 : index
  %total = memref.get_global @total : memref<i32>
  %v = memref.load %m[%c9] : !buf
  %old = memref.atomic_rmw addi %v, %total[] : (i32, memref<i32>) -> i32
  return
}
func.func private @report() {
  %zero = arith.constant 0 : i32
  %total = memref.get_global @total : memref<i32>
  %sum = memref.atomic_rmw assign %zero, %total[] : (i32, memref<i32>) -> i32
  vector.print %sum : i32
  return
}

// CHECK: 5
func.func @barriers(%one: i32, %two: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  omp.parallel num_threads(%two : i32) {
    %explicit = memref.alloc() : !buf
    omp.task {
      omp.task {
        func.call @set(%explicit, %one) : (!buf, i32) -> ()
        omp.terminator
      }
      omp.terminator
    }
    omp.barrier
    func.call @count(%explicit) : (!buf) -> ()

    %around = memref.alloc() : !buf
    func.call @set(%around, %one) : (!buf, i32) -> ()
    omp.single {
      omp.task {
        func.call @count(%around) : (!buf) -> ()
        omp.terminator
      }
      omp.terminator
    }

    %after = memref.alloc() : !buf
    omp.task {
      func.call @set(%after, %one) : (!buf, i32) -> ()
      omp.terminator
    }
    omp.wsloop {
      omp.loop_nest (%i) : index = (%c0) to (%c1) step (%c1) {
        %total = memref.get_global @total : memref<i32>
        %zero = arith.constant 0 : i32
        %old = memref.atomic_rmw addi %zero, %total[] : (i32, memref<i32>) -> i32
        omp.yield
      }
    }
    func.call @count(%after) : (!buf) -> ()
    omp.terminator
  }
  return
}

// The only barrier ends the region in which the buffers are in scope.
// CHECK-NEXT: 12
func.func @inside_single(%one: i32, %two: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  omp.parallel num_threads(%two : i32) {
    omp.single {
      scf.for %i = %c0 to %c8 step %c1 {
        %own = memref.alloc() : !buf
        func.call @set(%own, %one) : (!buf, i32) -> ()
        omp.task {
          func.call @count(%own) : (!buf) -> ()
          omp.terminator
        }
      }
      %shared = memref.alloc() : !buf
      func.call @set(%shared, %two) : (!buf, i32) -> ()
      omp.task {
        func.call @count(%shared) : (!buf) -> ()
        omp.terminator
      }
      omp.task {
        func.call @count(%shared) : (!buf) -> ()
        omp.terminator
      }
      omp.terminator
    }
    omp.terminator
  }
  return
}

// One task's buffer goes to another, and from there round a loop.
// CHECK-NEXT: 7
func.func @through_futures(%one: i32, %two: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %first = memref.alloc() : !buf
  call @set(%first, %one) : (!buf, i32) -> ()
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %first) -> !buf {
    %t0, %made = async.execute -> !future {
      %new = memref.alloc() : !buf
      func.call @set(%new, %two) : (!buf, i32) -> ()
      async.yield %new : !buf
    }
    %t1, %passed = async.execute (%made as %m: !future) -> !future {
      func.call @count(%old) : (!buf) -> ()
      async.yield %m : !buf
    }
    %result = async.await %passed : !future
    scf.yield %result : !buf
  }
  call @count(%last) : (!buf) -> ()
  return
}

async.func private @give(%v: i32) -> (!async.token, !future) {
  %a = memref.alloc() : !buf
  func.call @set(%a, %v) : (!buf, i32) -> ()
  return %a : !buf
}

async.func private @give_back(%m: !buf, %fresh: i1, %v: i32) -> !future {
  %r = scf.if %fresh -> !buf {
    %a = memref.alloc() : !buf
    func.call @set(%a, %v) : (!buf, i32) -> ()
    scf.yield %a : !buf
  } else {
    scf.yield %m : !buf
  }
  return %r : !buf
}

// CHECK-NEXT: 3
func.func @may_be_borrowed(%one: i32, %two: i32) {
  %true = arith.constant true
  %false = arith.constant false
  %own = memref.alloc() : !buf
  call @set(%own, %one) : (!buf, i32) -> ()
  %f0 = async.call @give_back(%own, %true, %two) : (!buf, i1, i32) -> !future
  %f1 = async.call @give_back(%own, %false, %two) : (!buf, i1, i32) -> !future
  %fresh = async.await %f0 : !future
  %borrowed = async.await %f1 : !future
  call @count(%fresh) : (!buf) -> ()
  call @count(%borrowed) : (!buf) -> ()
  return
}

// The waits are in both arms of a branch, and in a later block.
// CHECK-NEXT: 4
func.func @awaited_elsewhere(%one: i32, %two: i32) {
  %token, %future = async.call @give(%two) : (i32) -> (!async.token, !future)
  %given = async.await %future : !future
  call @count(%given) : (!buf) -> ()
  %which = arith.cmpi slt, %one, %two : i32
  %a = memref.alloc() : !buf
  %t0 = async.execute {
    func.call @set(%a, %one) : (!buf, i32) -> ()
    async.yield
  }
  scf.if %which {
    async.await %t0 : !async.token
  } else {
    async.await %t0 : !async.token
  }
  call @count(%a) : (!buf) -> ()
  %b = memref.alloc() : !buf
  %t1 = async.execute {
    func.call @set(%b, %one) : (!buf, i32) -> ()
    async.yield
  }
  cf.cond_br %which, ^between, ^wait
^between:
  cf.br ^wait
^wait:
  async.await %t1 : !async.token
  call @count(%b) : (!buf) -> ()
  return
}

func.func @main() {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  call @barriers(%one, %two) : (i32, i32) -> ()
  call @report() : () -> ()
  call @inside_single(%one, %two) : (i32, i32) -> ()
  call @report() : () -> ()
  call @through_futures(%one, %two) : (i32, i32) -> ()
  call @report() : () -> ()
  call @may_be_borrowed(%one, %two) : (i32, i32) -> ()
  call @report() : () -> ()
  call @awaited_elsewhere(%one, %two) : (i32, i32) -> ()
  call @report() : () -> ()
  return
}
