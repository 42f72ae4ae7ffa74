// DEFINE: %{run} = devmem-run %s --fail-on-leak
// DEFINE: %{check} = FileCheck %s --match-full-lines --implicit-check-not=warning
// RUN: %{run} 2>&1 | %{check}
// RUN: %{run} --plan=false 2>&1 | %{check}
// RUN: %{run} --sanitize 2>&1 | %{check}
// RUN: %{run} --target=memref -O2 --pipeline-options=reorder=true 2>&1 | %{check}
// RUN: %{run} --pipeline-options=caller-workspace=true 2>/dev/null | %{check}
// RUN: devmem-opt %s --devmem-donate | FileCheck %s --check-prefix=IR --implicit-check-not=memref.copy
// RUN: devmem-opt %s --devmem-memref-pipeline | not grep 'devmem\.\|tf\.'

!buf = memref<4xi32>
!square = memref<2x2xi32>
!strided = memref<2x2xi32, strided<[?, ?], offset: ?>>

func.func private @print(%m: !buf) {
  %c0 = arith.constant 0 : index
  %v = vector.load %m[%c0] : !buf, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

func.func private @count_from(%first: i32) -> !buf {
  %m = memref.alloc() : !buf
  linalg.map outs(%m : !buf) (%old: i32) {
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i32
    %v = arith.addi %first, %n : i32
    linalg.yield %v : i32
  }
  return %m : !buf
}

// IR-LABEL: func @twice(
// IR: memref.copy %alloc, %arg0
// IR-NEXT: return %arg0
func.func @twice(%x: !buf {devmem.donated_to = 0 : i64}) -> !buf {
  %new = memref.alloc() : !buf
  linalg.add ins(%x, %x : !buf, !buf) outs(%new : !buf)
  return %new : !buf
}

// IR-LABEL: func @in_place(%arg0: memref<4xi32> {devmem.donated_to = 0 : i64})
func.func @in_place(%x: !buf {tf.aliasing_output = 0 : i32}) -> !buf {
  linalg.add ins(%x, %x : !buf, !buf) outs(%x : !buf)
  return %x : !buf
}

// IR-LABEL: func @in_a_loop(
// IR: return %arg0
func.func @in_a_loop(%x: !buf {devmem.donated_to = 0 : i64}, %n: index) -> !buf {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%now = %x) -> !buf {
    %next = func.call @twice(%now) : (!buf) -> !buf
    scf.yield %next : !buf
  }
  return %last : !buf
}

// IR-LABEL: func @swap(
// IR: memref.copy %arg1, %alloc
// IR-NEXT: memref.copy %arg0, %arg1
// IR-NEXT: memref.copy %alloc, %arg0
func.func @swap(%x: !buf {devmem.donated_to = 0 : i64}, %y: !buf {devmem.donated_to = 1 : i64})
    -> (!buf, !buf) {
  return %y, %x : !buf, !buf
}

// With no cycle, the order of the copies is enough.
// IR-LABEL: func @shift(
// IR-NEXT: memref.copy %arg0, %arg1
// IR-NEXT: memref.copy %arg2, %arg0
func.func @shift(%x: !buf {devmem.donated_to = 0 : i64}, %y: !buf {devmem.donated_to = 1 : i64},
    %new: !buf) -> (!buf, !buf) {
  return %new, %x : !buf, !buf
}

// IR-LABEL: func @exchange(
// IR: memref.copy %arg0, %alloc
// IR-NEXT: memref.copy %arg1, %arg0
// IR-NEXT: return %alloc, %arg0
func.func @exchange(%x: !buf {devmem.donated_to = 1 : i64}, %new: !buf) -> (!buf, !buf) {
  return %x, %new : !buf, !buf
}

// Planning drops result 0.
// IR-LABEL: func private @second(
// IR: memref.copy %alloc, %arg0
func.func private @second(%x: !buf {devmem.donated_to = 1 : i64}) -> (!buf, !buf) {
  %new = memref.alloc() : !buf
  linalg.mul ins(%x, %x : !buf, !buf) outs(%new : !buf)
  return %new, %new : !buf, !buf
}

// IR-LABEL: func @branches(
// IR: return %arg0
// IR: memref.copy %{{.*}}, %arg0
func.func @branches(%x: !buf {devmem.donated_to = 0 : i64}, %keep: i1) -> !buf {
  cf.cond_br %keep, ^kept, ^replaced
^kept:
  return %x : !buf
^replaced:
  %seventy = arith.constant 70 : i32
  %new = call @count_from(%seventy) : (i32) -> !buf
  return %new : !buf
}

// The source overlaps the target, in another order.
// IR-LABEL: func @transpose(
// IR: memref.copy %transpose, %alloc
// IR: memref.copy %{{.*}}, %arg0
func.func @transpose(%x: !strided {devmem.donated_to = 0 : i64}) -> !strided {
  %t = memref.transpose %x (i, j) -> (j, i) : !strided to !strided
  return %t : !strided
}

func.func @main() {
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i32
  %fifty = arith.constant 50 : i32
  %true = arith.constant true
  %false = arith.constant false
  %a = call @count_from(%one) : (i32) -> !buf
  %b = call @count_from(%fifty) : (i32) -> !buf

  %0 = call @twice(%a) : (!buf) -> !buf
  %1 = call @in_place(%0) : (!buf) -> !buf
  %2 = call @in_a_loop(%1, %c2) : (!buf, index) -> !buf
  // CHECK: ( 16, 32, 48, 64 )
  call @print(%a) : (!buf) -> ()

  %3:2 = call @swap(%a, %b) : (!buf, !buf) -> (!buf, !buf)
  // CHECK-NEXT: ( 50, 51, 52, 53 )
  // CHECK-NEXT: ( 16, 32, 48, 64 )
  call @print(%3#0) : (!buf) -> ()
  call @print(%b) : (!buf) -> ()

  %c = call @count_from(%one) : (i32) -> !buf
  %4:2 = call @shift(%a, %b, %c) : (!buf, !buf, !buf) -> (!buf, !buf)
  // CHECK-NEXT: ( 1, 2, 3, 4 )
  // CHECK-NEXT: ( 50, 51, 52, 53 )
  call @print(%a) : (!buf) -> ()
  call @print(%b) : (!buf) -> ()

  %5:2 = call @exchange(%a, %b) : (!buf, !buf) -> (!buf, !buf)
  // CHECK-NEXT: ( 1, 2, 3, 4 )
  // CHECK-NEXT: ( 50, 51, 52, 53 )
  call @print(%5#0) : (!buf) -> ()
  call @print(%a) : (!buf) -> ()

  %6:2 = call @second(%c) : (!buf) -> (!buf, !buf)
  %7 = call @branches(%c, %true) : (!buf, i1) -> !buf
  // CHECK-NEXT: ( 1, 4, 9, 16 )
  call @print(%c) : (!buf) -> ()
  %8 = call @branches(%c, %false) : (!buf, i1) -> !buf
  // CHECK-NEXT: ( 1, 4, 9, 16 )
  call @print(%6#0) : (!buf) -> ()

  %square = memref.expand_shape %c [[0, 1]] output_shape [2, 2] : !buf into !square
  %strided = memref.cast %square : !square to !strided
  %9 = call @transpose(%strided) : (!strided) -> !strided
  // CHECK-NEXT: ( 70, 72, 71, 73 )
  call @print(%c) : (!buf) -> ()
  return
}
