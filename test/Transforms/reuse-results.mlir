// RUN: devmem-opt %s --devmem-import --devmem-plan | FileCheck %s
// RUN: devmem-opt %s --devmem-import --devmem-plan=reuse-results=false | not grep 'memref.alloc.*xi8'
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --check-prefix=OUT --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref | FileCheck %s --check-prefix=OUT --match-full-lines
// RUN: devmem-run %s --target=stock --emit=pipeline | devmem-run --fail-on-leak | FileCheck %s --check-prefix=OUT --match-full-lines

!small = memref<16xi64>
!large = memref<64xi32>
func.func private @sum(%a: !small, %b: !small) -> i32 {
  %c15 = arith.constant 15 : index
  %x = memref.load %a[%c15] : !small
  %y = memref.load %b[%c15] : !small
  %sum = arith.addi %x, %y : i64
  %narrow = arith.trunci %sum : i64 to i32
  return %narrow : i32
}

// CHECK-LABEL: @all_fit
// CHECK-NOT: devmem.alloc
// CHECK: %[[BYTES:.*]] = memref.alloc() {alignment = 64 : i64{{.*}}} : memref<256xi8>
// CHECK-NOT: devmem.alloc
// CHECK: %[[RESULT:.*]] = memref.view %[[BYTES]][%c0]{{.*}} to memref<64xi32>
// CHECK: return %[[RESULT]]
// OUT: 3
func.func @all_fit(%one: i64, %two: i64) -> !large {
  %a = memref.alloc() : !small
  %b = memref.alloc() : !small
  linalg.fill ins(%one : i64) outs(%a : !small)
  linalg.fill ins(%two : i64) outs(%b : !small)
  %sum = call @sum(%a, %b) : (!small, !small) -> i32
  %result = memref.alloc() {alignment = 64} : !large
  linalg.fill ins(%sum : i32) outs(%result : !large)
  return %result : !large
}

// CHECK-LABEL: @one_outlives
// CHECK-DAG: memref.alloc() {{.*}} : memref<256xi8>
// CHECK-DAG: devmem.alloc {{.*}} : memref<16xi64>
// OUT-NEXT: 4
func.func @one_outlives(%one: i64, %two: i64) -> !large {
  %c63 = arith.constant 63 : index
  %result = memref.alloc() {alignment = 64} : !large
  %a = memref.alloc() : !small
  %b = memref.alloc() : !small
  linalg.fill ins(%one : i64) outs(%a : !small)
  linalg.fill ins(%two : i64) outs(%b : !small)
  %sum = call @sum(%a, %b) : (!small, !small) -> i32
  linalg.fill ins(%sum : i32) outs(%result : !large)
  %later = call @sum(%b, %b) : (!small, !small) -> i32
  memref.store %later, %result[%c63] : !large
  return %result : !large
}

// CHECK-LABEL: @written_first
// CHECK: memref.alloc() {{.*}} : memref<64xi32>
// OUT-NEXT: 7
func.func @written_first(%one: i64, %two: i64) -> !large {
  %c0 = arith.constant 0 : index
  %c63 = arith.constant 63 : index
  %seven = arith.constant 7 : i32
  %result = memref.alloc() {alignment = 64} : !large
  memref.store %seven, %result[%c63] : !large
  %a = memref.alloc() : !small
  %b = memref.alloc() : !small
  linalg.fill ins(%one : i64) outs(%a : !small)
  linalg.fill ins(%two : i64) outs(%b : !small)
  %sum = call @sum(%a, %b) : (!small, !small) -> i32
  memref.store %sum, %result[%c0] : !large
  return %result : !large
}

// CHECK-LABEL: @not_aligned
// CHECK: memref.alloc() {{.*}}: memref<64xi32>
func.func @not_aligned(%one: i64) -> !large {
  %a = memref.alloc() : !small
  linalg.fill ins(%one : i64) outs(%a : !small)
  %sum = call @sum(%a, %a) : (!small, !small) -> i32
  %result = memref.alloc() : !large
  linalg.fill ins(%sum : i32) outs(%result : !large)
  return %result : !large
}

func.func private @show(%m: !large) {
  %c63 = arith.constant 63 : index
  %last = memref.load %m[%c63] : !large
  vector.print %last : i32
  return
}

func.func @main() {
  %one = arith.constant 1 : i64
  %two = arith.constant 2 : i64
  %a = call @all_fit(%one, %two) : (i64, i64) -> !large
  %b = call @one_outlives(%one, %two) : (i64, i64) -> !large
  %c = call @written_first(%one, %two) : (i64, i64) -> !large
  call @show(%a) : (!large) -> ()
  call @show(%b) : (!large) -> ()
  call @show(%c) : (!large) -> ()
  return
}
