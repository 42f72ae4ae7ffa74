// A public function's result may be copied for outside callers. Calls in the module see no change.
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --pipeline-options=caller-workspace=true 2>&1 \
// RUN:   | FileCheck %s --match-full-lines --implicit-check-not=warning
// RUN: devmem-opt %s --devmem-memref-pipeline=caller-workspace=true | FileCheck %s --check-prefix=IR

!row = memref<?xi32>
memref.global "private" @state : memref<4xi32> = dense<0>

// IR: func @same(%arg0: memref<?xi32>, %arg1: memref<?xi32>, %arg2: memref<?xi8>) {
func.func @same(%x: !row) -> !row {
  return %x : !row
}

func.func @get_state() -> memref<4xi32> {
  %state = memref.get_global @state : memref<4xi32>
  return %state : memref<4xi32>
}

func.func @twice(%x: !row) -> !row {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : !row
  %sum = memref.alloc(%n) : !row
  linalg.add ins(%x, %x : !row, !row) outs(%sum : !row)
  return %sum : !row
}

// The shape of a result follows through other functions that take theirs.
// IR: func @four_times(%arg0: memref<?xi32>, %arg1: memref<?xi32>, %arg2: memref<?xi8>) {
func.func @four_times(%x: !row) -> !row {
  %a = call @twice(%x) : (!row) -> !row
  %b = call @twice(%a) : (!row) -> !row
  return %b : !row
}

// A length that is read from memory needs a bound to fit in a workspace.
// IR: func @bounded_workspace_size(%arg0: i32)
// IR: arith.constant 512 : index
func.func @bounded(%length: memref<index>, %k: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %read = memref.load %length[] : memref<index>
  %n = devmem.bound %read max 128
  %a = memref.alloc(%n) : !row
  linalg.fill ins(%k : i32) outs(%a : !row)
  %v = memref.load %a[%c0] : !row
  return %v : i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %k1 = arith.constant 1 : i32
  %k2 = arith.constant 2 : i32
  %a = memref.alloc(%c4) : !row
  linalg.fill ins(%k1 : i32) outs(%a : !row)
  %alias = call @same(%a) : (!row) -> !row
  memref.store %k2, %alias[%c0] : !row
  %b = call @four_times(%a) : (!row) -> !row
  %v = memref.load %b[%c0] : !row
  // CHECK: 8
  vector.print %v : i32

  %first = call @get_state() : () -> memref<4xi32>
  memref.store %k2, %first[%c0] : memref<4xi32>
  %second = call @get_state() : () -> memref<4xi32>
  %w = memref.load %second[%c0] : memref<4xi32>
  // CHECK-NEXT: 2
  vector.print %w : i32

  %length = memref.alloca() : memref<index>
  memref.store %c4, %length[] : memref<index>
  %x = call @bounded(%length, %k1) : (memref<index>, i32) -> i32
  // CHECK-NEXT: 1
  vector.print %x : i32
  return
}
