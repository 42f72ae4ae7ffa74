// An arena is not held, mostly dead, while something else allocates. No two of the large buffers
// are live together, and the limit has room for one.
// RUN: env DEVMEM_POOL_LIMIT=6MiB devmem-run %s --pool=naive --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-opt %s --convert-scf-to-cf | env DEVMEM_POOL_LIMIT=6MiB devmem-run --pool=naive --fail-on-leak \
// RUN:   | FileCheck %s --match-full-lines
// RUN: devmem-opt %s --devmem-import --devmem-plan | FileCheck %s --check-prefix=IR

!row = memref<?xi32>
!large = memref<1000000xi32>
!small = memref<4xi32>
func.func private @add_one(%sum: !small, %scratch: !row) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  linalg.fill ins(%one : i32) outs(%scratch : !row)
  %x = memref.load %scratch[%c0] : !row
  %old = memref.load %sum[%c0] : !small
  %new = arith.addi %old, %x : i32
  memref.store %new, %sum[%c0] : !small
  return
}

// Public, so it allocates for itself.
func.func @allocates(%sum: !small) {
  %a = memref.alloc() : !large
  %row = memref.cast %a : !large to !row
  call @add_one(%sum, %row) : (!small, !row) -> ()
  return
}

// Its caller must not hold its arena either.
func.func private @before_and_after(%sum: !small, %n: index) {
  %a = memref.alloc(%n) : !row
  call @add_one(%sum, %a) : (!small, !row) -> ()
  call @allocates(%sum) : (!small) -> ()
  %b = memref.alloc(%n) : !row
  call @add_one(%sum, %b) : (!small, !row) -> ()
  return
}

func.func @in_a_loop(%sum: !small) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %a = memref.alloc() : !large
    %row = memref.cast %a : !large to !row
    func.call @add_one(%sum, %row) : (!small, !row) -> ()
    func.call @allocates(%sum) : (!small) -> ()
  }
  return
}

// The loop has an arena of its own, since its size is dynamic.
func.func @around_another_arena(%sum: !small, %count: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : !large
  %row = memref.cast %a : !large to !row
  call @add_one(%sum, %row) : (!small, !row) -> ()
  scf.for %i = %c0 to %count step %c1 {
    %b = memref.alloc(%n) : !row
    func.call @add_one(%sum, %b) : (!small, !row) -> ()
  }
  %c = memref.alloc() : !small
  %last = memref.cast %c : !small to !row
  call @add_one(%sum, %last) : (!small, !row) -> ()
  return
}

// However small it is, an idle arena must not raise the peak.
// IR-LABEL: @small_but_at_the_peak
// IR: devmem.alloc {{.*}} : memref<16000xi32>
// IR: call @allocates
// IR: devmem.alloc {{.*}} : memref<4xi32>
// IR: return
func.func @small_but_at_the_peak(%sum: !small) {
  %a = memref.alloc() : memref<16000xi32>
  %row = memref.cast %a : memref<16000xi32> to !row
  call @add_one(%sum, %row) : (!small, !row) -> ()
  call @allocates(%sum) : (!small) -> ()
  %c = memref.alloc() : !small
  %last = memref.cast %c : !small to !row
  call @add_one(%sum, %last) : (!small, !row) -> ()
  return
}

// CHECK: 16
func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = arith.constant 1000000 : index
  %zero = arith.constant 0 : i32
  %sum = memref.alloc() : !small
  linalg.fill ins(%zero : i32) outs(%sum : !small)
  call @before_and_after(%sum, %n) : (!small, index) -> ()
  call @in_a_loop(%sum) : (!small) -> ()
  call @around_another_arena(%sum, %c2, %n) : (!small, index, index) -> ()
  call @small_but_at_the_peak(%sum) : (!small) -> ()
  %v = memref.load %sum[%c0] : !small
  vector.print %v : i32
  return
}
