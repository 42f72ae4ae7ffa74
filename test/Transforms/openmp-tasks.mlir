// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-opt %s --devmem-import --devmem-plan | FileCheck %s --check-prefix=IR

!buf = memref<16xi32>
func.func private @set(%m: !buf, %v: i32) {
  linalg.fill ins(%v : i32) outs(%m : !buf)
  return
}
func.func private @show(%m: !buf) {
  %c3 = arith.constant 3 : index
  %v = memref.load %m[%c3] : !buf
  vector.print %v : i32
  return
}

// IR-LABEL: @until_the_region_ends
// IR: devmem.alloc {{.*}} : memref<128xi8>
// CHECK:      1
// CHECK-NEXT: 2
func.func @until_the_region_ends(%k1: i32, %k2: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %a = memref.alloc() : !buf
  %b = memref.alloc() : !buf
  omp.parallel {
    omp.wsloop nowait {
      omp.loop_nest (%i) : index = (%c0) to (%c16) step (%c1) {
        memref.store %k1, %a[%i] : !buf
        omp.yield
      }
    }
    omp.single nowait {
      omp.task {
        func.call @set(%b, %k2) : (!buf, i32) -> ()
        omp.terminator
      }
      omp.terminator
    }
    omp.terminator
  }
  call @show(%a) : (!buf) -> ()
  call @show(%b) : (!buf) -> ()
  return
}

// The task's buffer is apart from %b, and shares with %c.
// IR-LABEL: @until_the_wait
// IR: devmem.alloc {{.*}} : memref<128xi8>
func.func @until_the_wait(%k: i32) {
  %a = memref.alloc() : !buf
  omp.task {
    func.call @set(%a, %k) : (!buf, i32) -> ()
    omp.terminator
  }
  %b = memref.alloc() : !buf
  call @set(%b, %k) : (!buf, i32) -> ()
  omp.taskwait
  %c = memref.alloc() : !buf
  call @set(%c, %k) : (!buf, i32) -> ()
  call @set(%b, %k) : (!buf, i32) -> ()
  return
}

// A wait is for children, and not for theirs.
// IR-LABEL: @grandchild
// IR: memref.alloc
func.func @grandchild(%k: i32) {
  %a = memref.alloc() : !buf
  omp.task {
    omp.task {
      func.call @set(%a, %k) : (!buf, i32) -> ()
      omp.terminator
    }
    omp.terminator
  }
  omp.taskwait
  return
}

func.func @main() {
  %k1 = arith.constant 1 : i32
  %k2 = arith.constant 2 : i32
  call @until_the_region_ends(%k1, %k2) : (i32, i32) -> ()
  call @until_the_wait(%k1) : (i32) -> ()
  return
}
