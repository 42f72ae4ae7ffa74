// Memory is not allocated above what might have avoided it. Every path that runs needs under 8 MiB.
// RUN: devmem-opt %s --devmem-import --devmem-plan | FileCheck %s
// RUN: env DEVMEM_POOL_LIMIT=8MiB devmem-run %s --fail-on-leak | FileCheck %s --check-prefix=OUT --match-full-lines
// RUN: env DEVMEM_POOL_LIMIT=8MiB not devmem-run %s --entry=fails_its_assertion 2>&1 | FileCheck %s --check-prefix=ASSERT
// RUN: env DEVMEM_POOL_LIMIT=8MiB devmem-run %s --entry=exits_in_callee | grep -x 1
// RUN: env DEVMEM_POOL_LIMIT=8MiB devmem-run %s --entry=exits_in_callee --max-buffer-bytes=1GiB | grep -x 1
// RUN: devmem-opt %s --devmem-memref-pipeline --remarks-filter-missed=devmem -o /dev/null 2>&1 | FileCheck %s --check-prefix=WHY

!row = memref<?xi8>
!small = memref<64xi8>
!large = memref<2097152xi8>
!huge = memref<67108864xi8>
func.func private @exit(i32)
func.func private @abs(i32) -> i32 attributes {will_return}
func.func private @touch(%any: memref<*xi8>) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i8
  %m = memref.cast %any : memref<*xi8> to !row
  memref.store %one, %m[%c0] : !row
  %v = memref.load %m[%c0] : !row
  vector.print %v : i8
  return
}
func.func private @exit_if(%stop: i1) {
  %zero = arith.constant 0 : i32
  scf.if %stop {
    func.call @exit(%zero) : (i32) -> ()
  }
  return
}

// CHECK-LABEL: @asserts
// CHECK: devmem.alloc {{.*}} : memref<64xi8>
// CHECK: cf.assert
// CHECK: devmem.alloc {{.*}} : memref<67108864xi8>
func.func @asserts(%ok: i1) {
  %a = memref.alloc() : !small
  %ua = memref.cast %a : !small to memref<*xi8>
  call @touch(%ua) : (memref<*xi8>) -> ()
  // ASSERT: error: too large
  cf.assert %ok, "too large"
  // WHY-DAG: motion.mlir:[[@LINE+1]]:{{.*}}SeparateArena{{.*}}cf.assert{{.*}}may end before it needs this much
  %b = memref.alloc() : !huge
  %ub = memref.cast %b : !huge to memref<*xi8>
  call @touch(%ub) : (memref<*xi8>) -> ()
  return
}

// What is small, or fits where another buffer was, moves no allocation.
// CHECK-LABEL: @adds_nothing
// CHECK: devmem.alloc
// CHECK-NOT: devmem.alloc
func.func @adds_nothing(%n: index, %stop: i1) {
  %a = memref.alloc(%n) : !row
  %ua = memref.cast %a : !row to memref<*xi8>
  call @touch(%ua) : (memref<*xi8>) -> ()
  call @exit_if(%stop) : (i1) -> ()
  %b = memref.alloc(%n) : !row
  %ub = memref.cast %b : !row to memref<*xi8>
  call @touch(%ub) : (memref<*xi8>) -> ()
  %c = memref.alloc() : !small
  %uc = memref.cast %c : !small to memref<*xi8>
  call @touch(%uc) : (memref<*xi8>) -> ()
  return
}

// Neither a function that returns nor a repeated assertion is a guard.
// CHECK-LABEL: @no_guards
// CHECK: devmem.alloc {{.*}} : memref<2097152xi8>
// CHECK-NOT: devmem.alloc
func.func @no_guards(%ok: i1, %k: i32) {
  cf.assert %ok, "once"
  %a = memref.alloc() : !small
  %ua = memref.cast %a : !small to memref<*xi8>
  call @touch(%ua) : (memref<*xi8>) -> ()
  cf.assert %ok, "again"
  %ignored = call @abs(%k) : (i32) -> i32
  %b = memref.alloc() : !large
  %ub = memref.cast %b : !large to memref<*xi8>
  call @touch(%ub) : (memref<*xi8>) -> ()
  return
}

// Its callers allocate neither the temporary nor the result.
// CHECK-LABEL: func private @guarded_callee(%arg0: index, %arg1: i1) -> memref<?xi8>
func.func private @guarded_callee(%n: index, %stop: i1) -> !row {
  call @exit_if(%stop) : (i1) -> ()
  %a = memref.alloc() : !huge
  %ua = memref.cast %a : !huge to memref<*xi8>
  call @touch(%ua) : (memref<*xi8>) -> ()
  %b = memref.alloc(%n) : !row
  return %b : !row
}

// The loop may not run, and its arms differ in size.
func.func @carries(%count: index, %n: index, %rare: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = memref.alloc(%c1) : !row
  %last = scf.for %i = %c0 to %count step %c1 iter_args(%old = %first) -> !row {
    %new = memref.alloc(%n) : !row
    scf.yield %new : !row
  }
  %chosen = scf.if %rare -> !row {
    %a = memref.alloc() : memref<12000000xi8>
    %cast = memref.cast %a : memref<12000000xi8> to !row
    scf.yield %cast : !row
  } else {
    %b = memref.alloc() : memref<6000000xi8>
    %cast = memref.cast %b : memref<6000000xi8> to !row
    scf.yield %cast : !row
  }
  %u = memref.cast %last : !row to memref<*xi8>
  call @touch(%u) : (memref<*xi8>) -> ()
  %v = memref.cast %chosen : !row to memref<*xi8>
  call @touch(%v) : (memref<*xi8>) -> ()
  return
}

// CHECK-LABEL: @always_runs
// CHECK: devmem.alloc
// CHECK: scf.for
func.func @always_runs(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c1 step %c1 {
    %a = memref.alloc(%n) : !row
    %u = memref.cast %a : !row to memref<*xi8>
    func.call @touch(%u) : (memref<*xi8>) -> ()
  }
  return
}

// OUT-COUNT-6: 1
func.func @main() {
  %false = arith.constant false
  %c0 = arith.constant 0 : index
  %c9 = arith.constant 9 : index
  %minus1 = arith.constant -1 : index
  call @adds_nothing(%c9, %false) : (index, i1) -> ()
  call @carries(%c0, %minus1, %false) : (index, index, i1) -> ()
  call @always_runs(%c9) : (index) -> ()
  return
}
func.func @fails_its_assertion() {
  %false = arith.constant false
  call @asserts(%false) : (i1) -> ()
  return
}
func.func @exits_in_callee() {
  %true = arith.constant true
  %minus1 = arith.constant -1 : index
  %a = memref.alloc() : !small
  %ua = memref.cast %a : !small to memref<*xi8>
  call @touch(%ua) : (memref<*xi8>) -> ()
  %r = call @guarded_callee(%minus1, %true) : (index, i1) -> !row
  return
}
