// All functions share one global for each memory, and none overwrites what another holds.

// REQUIRES: mlir
// RUN: devmem-opt %s --devmem-memref-pipeline=arena=global \
// RUN:   | FileCheck %s --implicit-check-not='memref.{{(de)?}}alloc' --implicit-check-not=memref.global
// RUN: devmem-run %s --target=memref --pipeline-options=arena=global | FileCheck %s --check-prefix=OUT
// RUN: devmem-run %s --target=openmp --pipeline-options='arena=global across-calls=false' \
// RUN:   | FileCheck %s --check-prefix=OUT
// RUN: devmem-opt %s --devmem-memref-pipeline='arena=global capacity=1:1KiB:base=0x2000' \
// RUN:   | FileCheck %s --check-prefix=BASE --implicit-check-not=devmem_arena_1

// BASE: memory.base_taken
// BASE: %[[ADDRESS:.*]] = llvm.mlir.constant(8192 : i64)
// BASE-NEXT: llvm.inttoptr %[[ADDRESS]] : i64 to !llvm.ptr<1>

// The deepest chain is @main, @outer and @leaf.
// CHECK-DAG: memref.global "private" @devmem_arena : memref<3072xi8> = uninitialized {alignment = 64
// CHECK-DAG: memref.global "private" @devmem_arena_1 : memref<1024xi8, 1> = uninitialized

func.func @leaf(%v: i32) -> i32 {
  %c9 = arith.constant 9 : index
  %a = memref.alloc() : memref<256xi32>
  memref.store %v, %a[%c9] : memref<256xi32>
  %r = memref.load %a[%c9] : memref<256xi32>
  memref.dealloc %a : memref<256xi32>
  return %r : i32
}

// Holds its buffer across an indirect call.
func.func @outer(%v: i32) -> i32 {
  %c9 = arith.constant 9 : index
  %seven = arith.constant 7 : i32
  %a = memref.alloc() : memref<256xi32>
  memref.store %v, %a[%c9] : memref<256xi32>
  %f = func.constant @leaf : (i32) -> i32
  %x = func.call_indirect %f(%seven) : (i32) -> i32
  %y = memref.load %a[%c9] : memref<256xi32>
  memref.dealloc %a : memref<256xi32>
  %r = arith.addi %x, %y : i32
  return %r : i32
}

// Is done with its buffer before it recurs, through a function that has none.
func.func private @even(%n: i32) -> i32 {
  %c9 = arith.constant 9 : index
  %zero = arith.constant 0 : i32
  %a = memref.alloc() : memref<256xi32>
  memref.store %n, %a[%c9] : memref<256xi32>
  %own = memref.load %a[%c9] : memref<256xi32>
  memref.dealloc %a : memref<256xi32>
  %more = arith.cmpi sgt, %n, %zero : i32
  %r = scf.if %more -> i32 {
    %rest = func.call @odd(%n) : (i32) -> i32
    %sum = arith.addi %own, %rest : i32
    scf.yield %sum : i32
  } else {
    scf.yield %zero : i32
  }
  return %r : i32
}
func.func private @odd(%n: i32) -> i32 {
  %one = arith.constant 1 : i32
  %less = arith.subi %n, %one : i32
  %r = call @even(%less) : (i32) -> i32
  return %r : i32
}

// Has a bounded size, another memory and two exits.
func.func @bounded(%n: index, %early: i1, %v: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %size = devmem.bound %n max 256
  %a = memref.alloc(%size) : memref<?xi32, 1>
  linalg.fill ins(%v : i32) outs(%a : memref<?xi32, 1>)
  cf.cond_br %early, ^early, ^late
^early:
  memref.dealloc %a : memref<?xi32, 1>
  return %v : i32
^late:
  %r = memref.load %a[%c0] : memref<?xi32, 1>
  memref.dealloc %a : memref<?xi32, 1>
  return %r : i32
}

func.func @main() {
  %c9 = arith.constant 9 : index
  %four = arith.constant 4 : i32
  %hundred = arith.constant 100 : i32
  %false = arith.constant false
  %a = memref.alloc() : memref<256xi32>
  memref.store %hundred, %a[%c9] : memref<256xi32>
  // OUT: 11
  %x = call @outer(%four) : (i32) -> i32
  vector.print %x : i32
  // OUT-NEXT: 6
  %y = call @odd(%four) : (i32) -> i32
  vector.print %y : i32
  // OUT-NEXT: 4
  %z = call @bounded(%c9, %false, %four) : (index, i1, i32) -> i32
  vector.print %z : i32
  // OUT-NEXT: 100
  %kept = memref.load %a[%c9] : memref<256xi32>
  vector.print %kept : i32
  memref.dealloc %a : memref<256xi32>
  return
}
