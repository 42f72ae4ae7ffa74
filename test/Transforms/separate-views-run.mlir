// Each nest gives another number if LLVM is told that its buffers are apart when they are not.

// RUN: devmem-run %s -O3 | FileCheck %s --match-full-lines
// RUN: devmem-run %s -O0 --pipeline-options=separate-views=false | FileCheck %s --match-full-lines
// RUN: devmem-run %s --emit=pipeline | FileCheck %s --check-prefix=CLAIMS

!bytes = memref<256xi8>
!row = memref<?xi32, strided<[?], offset: ?>>

func.func private @opaque(%value: index) -> index
    attributes {no_inline, passthrough = ["noinline", "optnone"]} {
  return %value : index
}

func.func private @set_to_ones(%bytes: !bytes) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %all = memref.view %bytes[%c0][] : !bytes to memref<64xi32>
  linalg.fill ins(%one : i32) outs(%all : memref<64xi32>)
  return
}

// CLAIMS-LABEL: func private @add_up(
// CLAIMS:         scf.if
// CLAIMS-NEXT:      llvm.noalias
func.func private @add_up(%row: !row, %sum: memref<i32>) {
  linalg.reduce { arith.addi } ins(%row : !row) outs(%sum : memref<i32>) dimensions = [0]
  %value = memref.load %sum[] : memref<i32>
  vector.print %value : i32
  return
}

// Eight elements from element 16 on, and a sum at the element `at`.
func.func private @with_stride(%bytes: !bytes, %stride: index, %at: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  call @set_to_ones(%bytes) : (!bytes) -> ()
  %all = memref.view %bytes[%c0][] : !bytes to memref<64xi32>
  %step = call @opaque(%stride) : (index) -> index
  %strided = memref.reinterpret_cast %all to offset: [16], sizes: [8], strides: [%step]
      : memref<64xi32> to memref<8xi32, strided<[?], offset: 16>>
  %row = memref.cast %strided : memref<8xi32, strided<[?], offset: 16>> to !row
  %index = call @opaque(%at) : (index) -> index
  %offset = arith.muli %index, %c4 : index
  %sum = memref.view %bytes[%offset][] : !bytes to memref<i32>
  call @add_up(%row, %sum) : (!row, memref<i32>) -> ()
  return
}

// CLAIMS-LABEL: func private @static_offsets(
// CLAIMS-NOT:     scf.if
// CLAIMS:         {llvm.noalias}, {llvm.noalias}
// CLAIMS-NOT:     llvm.noalias
// CLAIMS:         linalg.reduce
func.func private @static_offsets(%bytes: !bytes) {
  %c0 = arith.constant 0 : index
  %c28 = arith.constant 28 : index
  %c32 = arith.constant 32 : index
  call @set_to_ones(%bytes) : (!bytes) -> ()
  %row = memref.view %bytes[%c0][] : !bytes to memref<8xi32>
  %next = memref.view %bytes[%c32][] : !bytes to memref<i32>
  %last = memref.view %bytes[%c28][] : !bytes to memref<i32>
  linalg.reduce { arith.addi } ins(%row : memref<8xi32>) outs(%next : memref<i32>) dimensions = [0]
  linalg.reduce { arith.addi } ins(%row : memref<8xi32>) outs(%last : memref<i32>) dimensions = [0]
  %apart = memref.load %next[] : memref<i32>
  %within = memref.load %last[] : memref<i32>
  vector.print %apart : i32
  vector.print %within : i32
  return
}

// The two halves trade places in each turn of a loop that LLVM unrolls. A claim that outlasted its
// turn would let a load pass the store of the turn before.
// CLAIMS-LABEL: func private @in_turns(
// CLAIMS:         scf.for
// CLAIMS:           llvm.noalias
func.func private @in_turns(%bytes: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  call @set_to_ones(%bytes) : (!bytes) -> ()
  %end = scf.for %turn = %c0 to %c4 step %c1 iter_args(%here = %c0) -> index {
    %there = arith.subi %c16, %here : index
    %from = memref.view %bytes[%here][] : !bytes to memref<4xi32>
    %to = memref.view %bytes[%there][] : !bytes to memref<4xi32>
    linalg.add ins(%from, %from : memref<4xi32>, memref<4xi32>) outs(%to : memref<4xi32>)
    scf.yield %there : index
  }
  %result = memref.view %bytes[%end][] : !bytes to memref<4xi32>
  %value = memref.load %result[%c1] : memref<4xi32>
  vector.print %value : i32
  return
}

func.func @main() {
  %bytes = memref.alloc() : !bytes
  %up = arith.constant 1 : index
  %down = arith.constant -2 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c23 = arith.constant 23 : index
  %c24 = arith.constant 24 : index
  // The sum is just past the row, and then its last element.
  // CHECK:      9
  // CHECK-NEXT: 16
  call @with_stride(%bytes, %up, %c24) : (!bytes, index, index) -> ()
  call @with_stride(%bytes, %up, %c23) : (!bytes, index, index) -> ()
  // CHECK-NEXT: 9
  // CHECK-NEXT: 16
  call @with_stride(%bytes, %down, %c1) : (!bytes, index, index) -> ()
  call @with_stride(%bytes, %down, %c2) : (!bytes, index, index) -> ()
  // CHECK-NEXT: 9
  // CHECK-NEXT: 16
  call @static_offsets(%bytes) : (!bytes) -> ()
  // CHECK-NEXT: 16
  call @in_turns(%bytes) : (!bytes) -> ()
  return
}
