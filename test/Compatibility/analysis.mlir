// A program that was written against release 1, and registers nothing of devmem's, gets the same answers.

// RUN: %{build}/test/Compatibility/AnalysisUser %s > %t && FileCheck %s --match-full-lines < %t
// RUN: sed -n '/^module/,$p' %t > %t.mlir && FileCheck %s --check-prefix=PLAN < %t.mlir
// RUN: devmem-run %t.mlir --target=stock --fail-on-leak | grep -x 7

// The second buffer takes the bytes of the first, through a view and all.
// CHECK:      a: allocates, is freed by free-a, is live at write-a read-a
// CHECK-NEXT: b: allocates, is freed by free-b, is live at write-b read-b
// CHECK-NEXT: write-a:
// CHECK-NEXT: read-a:
// CHECK-NEXT: write-b:
// CHECK-NEXT: read-b:
// CHECK-NEXT: free-a: frees a
// CHECK-NEXT: free-b: frees b
// PLAN-LABEL: func.func @main
// PLAN:       memref.alloc() {{.*}} memref<1024xi8>
// PLAN-NOT:   memref.alloc
// PLAN:       return
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %a = memref.alloc() {tag = "a"} : memref<256xi32>
  %b = memref.alloc() {tag = "b"} : memref<256xi32>
  %view = memref.cast %a : memref<256xi32> to memref<?xi32>
  memref.store %seven, %a[%c0] {tag = "write-a", probe} : memref<256xi32>
  %x = memref.load %view[%c0] {tag = "read-a", probe} : memref<?xi32>
  memref.store %x, %b[%c0] {tag = "write-b", probe} : memref<256xi32>
  %y = memref.load %b[%c0] {tag = "read-b", probe} : memref<256xi32>
  memref.dealloc %a {tag = "free-a"} : memref<256xi32>
  memref.dealloc %b {tag = "free-b"} : memref<256xi32>
  return %y : i32
}

// CHECK-NEXT: kept: allocates, is hindered by escape
// CHECK-NEXT: escape:
func.func @escapes(%cell: memref<memref<4xf32>>) {
  %a = memref.alloc() {tag = "kept"} : memref<4xf32>
  memref.store %a, %cell[] {tag = "escape"} : memref<memref<4xf32>>
  return
}

// CHECK-NEXT: region: runs once
// CHECK-NEXT: if: runs conditionally
// CHECK-NEXT: for: runs in a loop
// CHECK-NEXT: affine: runs in a loop
// CHECK-NEXT: forall: runs concurrently
func.func @regions(%flag: i1, %n: index) {
  scf.execute_region {
    scf.yield
  } {tag = "region"}
  scf.if %flag {
  } {tag = "if"}
  scf.for %i = %n to %n step %n {
  } {tag = "for"}
  affine.for %i = 0 to 4 {
  } {tag = "affine"}
  scf.forall (%i) in (4) {
  } {tag = "forall"}
  return
}

// CHECK-NEXT: task: runs concurrently until await
// CHECK-NEXT: await:
// CHECK-NEXT: loose: runs concurrently until nothing
// CHECK-NEXT: omp-task: runs concurrently until taskwait
// CHECK-NEXT: taskwait:
func.func @tasks() {
  %task = async.execute attributes {tag = "task"} {
    async.yield
  }
  async.await %task : !async.token {tag = "await"}
  %loose = async.execute attributes {tag = "loose"} {
    async.yield
  }
  omp.task {
    omp.terminator
  } {tag = "omp-task"}
  omp.taskwait {tag = "taskwait"}
  return
}

// CHECK-NEXT: device: allocates{{.*}} until wait
// CHECK-NEXT: free-device: frees device until wait
// CHECK-NEXT: wait:
func.func @device() {
  %start = gpu.wait async
  %a, %made = gpu.alloc async [%start] () {tag = "device"} : memref<4xf32>
  %freed = gpu.dealloc async [%made] %a {tag = "free-device"} : memref<4xf32>
  gpu.wait [%freed] {tag = "wait"}
  return
}
