// Loop-carried buffers, in structured and unstructured loops.
// RUN: devmem-run %s --fail-on-leak --stats-function=fibonacci 2>%t | FileCheck %s --match-full-lines
// RUN: FileCheck %s --check-prefix=STATS < %t
// RUN: devmem-run %s --fail-on-leak --pipeline-options=across-iterations=false \
// RUN:   | FileCheck %s --match-full-lines
// RUN: devmem-opt %s --convert-scf-to-cf > %t.cf.mlir
// RUN: devmem-run %t.cf.mlir --fail-on-leak --stats-function=fibonacci 2>%t \
// RUN:   | FileCheck %s --match-full-lines
// RUN: FileCheck %s --check-prefix=STATS < %t
// RUN: devmem-run %t.cf.mlir --fail-on-leak --plan=false | FileCheck %s --match-full-lines

!buf = memref<16xi32>
func.func private @show(%m: !buf) {
  %c15 = arith.constant 15 : index
  %v = memref.load %m[%c15] : !buf
  vector.print %v : i32
  return
}

// One arena, and the copy that leaves.
// STATS: fibonacci#1: allocations=2
func.func @fibonacci(%n: index) -> !buf {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k1 = arith.constant 1 : i32
  %ones = memref.alloc() : !buf
  linalg.fill ins(%k1 : i32) outs(%ones : !buf)
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %ones, %b = %ones) -> (!buf, !buf) {
    %sum = memref.alloc() : !buf
    memref.copy %a, %sum : !buf to !buf
    linalg.add ins(%sum, %b : !buf, !buf) outs(%sum : !buf)
    func.call @show(%a) : (!buf) -> ()
    scf.yield %b, %sum : !buf, !buf
  }
  return %r#1 : !buf
}

// Sizes that change from one iteration to the next are left to the pool.
func.func @grow(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k1 = arith.constant 1 : i32
  %start = memref.alloc(%c1) : memref<?xi32>
  memref.store %k1, %start[%c0] : memref<?xi32>
  %end = scf.for %i = %c1 to %n step %c1 iter_args(%old = %start) -> memref<?xi32> {
    %size = arith.addi %i, %c1 : index
    %new = memref.alloc(%size) : memref<?xi32>
    %v = memref.load %old[%c0] : memref<?xi32>
    %w = arith.addi %v, %v : i32
    linalg.fill ins(%w : i32) outs(%new : memref<?xi32>)
    scf.yield %new : memref<?xi32>
  }
  %v = memref.load %end[%c0] : memref<?xi32>
  vector.print %v : i32
  return
}

// Only the last of the loop's buffers is used after it, and no branch names it.
func.func @last_of_many(%n: i32) {
  %k0 = arith.constant 0 : i32
  %k1 = arith.constant 1 : i32
  cf.br ^loop(%k0 : i32)
^loop(%i: i32):
  %b = memref.alloc() : !buf
  linalg.fill ins(%i : i32) outs(%b : !buf)
  %next = arith.addi %i, %k1 : i32
  %more = arith.cmpi slt, %next, %n : i32
  cf.cond_br %more, ^loop(%next : i32), ^done
^done:
  call @show(%b) : (!buf) -> ()
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %k9 = arith.constant 9 : i32
  // CHECK:      1
  // CHECK-NEXT: 1
  // CHECK-NEXT: 2
  // CHECK-NEXT: 3
  // CHECK-NEXT: 5
  // CHECK-NEXT: 13
  %a = call @fibonacci(%c5) : (index) -> !buf
  call @show(%a) : (!buf) -> ()
  // CHECK-NEXT: 1
  %b = call @fibonacci(%c0) : (index) -> !buf
  call @show(%b) : (!buf) -> ()
  // CHECK-NEXT: 16
  call @grow(%c5) : (index) -> ()
  // CHECK-NEXT: 8
  call @last_of_many(%k9) : (i32) -> ()
  return
}
