// RUN: clang -shared -fPIC %S/Inputs/library.c -o %t.so
// DEFINE: %{run} = devmem-run %s --shared-libs=%t.so --fail-on-leak
// RUN: %{run} 2>&1 | FileCheck %s --match-full-lines --implicit-check-not=warning
// RUN: %{run} --plan=false | FileCheck %s --match-full-lines
// RUN: %{run} --sanitize | FileCheck %s --match-full-lines
// RUN: devmem-opt %s --devmem-memref-pipeline | FileCheck %s --check-prefix=IR --implicit-check-not=devmem.

!buf = memref<4xi32>
func.func private @table() -> (!buf {devmem.borrowed}) attributes {llvm.emit_c_interface}
func.func private @same(!buf) -> (!buf {devmem.borrowed}) attributes {llvm.emit_c_interface}
memref.global "private" @squares : !buf = dense<[0, 1, 4, 9]>

func.func private @print_last(%m: !buf) {
  %c3 = arith.constant 3 : index
  %v = memref.load %m[%c3] : !buf
  vector.print %v : i32
  return
}

func.func private @filled(%v: i32) -> !buf {
  %m = memref.alloc() : !buf
  linalg.fill ins(%v : i32) outs(%m : !buf)
  return %m : !buf
}

// IR-LABEL: func @lends_global(
// IR-NOT: memref.copy
func.func @lends_global() -> (!buf {devmem.borrowed}) {
  %m = memref.get_global @squares : !buf
  return %m : !buf
}

// Its outside callers will free the result, so they get a copy.
// IR-LABEL: func @wrapper(
// IR: memref.copy
func.func @wrapper() -> !buf {
  %m = call @table() : () -> !buf
  return %m : !buf
}

// IR-LABEL: func @view_and_owner(
// IR-NOT: memref.copy
// IR: return
func.func @view_and_owner(%v: i32) -> (memref<?xi32> {devmem.borrowed}, !buf) {
  %m = memref.alloc() : !buf
  linalg.fill ins(%v : i32) outs(%m : !buf)
  %view = memref.cast %m : !buf to memref<?xi32>
  return %view, %m : memref<?xi32>, !buf
}

func.func @either(%c: i1) {
  %table = func.constant @table : () -> !buf
  %global = func.constant @lends_global : () -> !buf
  %f = arith.select %c, %table, %global : () -> !buf
  %m = func.call_indirect %f() : () -> !buf
  call @print_last(%m) : (!buf) -> ()
  return
}

func.func @main() {
  %true = arith.constant true
  %false = arith.constant false
  %k10 = arith.constant 10 : i32
  %k11 = arith.constant 11 : i32
  // CHECK: 7
  %table = call @table() : () -> !buf
  call @print_last(%table) : (!buf) -> ()
  // CHECK-NEXT: 7
  %wrapped = call @wrapper() : () -> !buf
  call @print_last(%wrapped) : (!buf) -> ()
  // CHECK-NEXT: 7
  call @either(%true) : (i1) -> ()
  // CHECK-NEXT: 9
  call @either(%false) : (i1) -> ()

  // The argument lives as long as the result.
  %a = call @filled(%k10) : (i32) -> !buf
  %same = call @same(%a) : (!buf) -> !buf
  %b = call @filled(%k11) : (i32) -> !buf
  // CHECK-NEXT: 11
  call @print_last(%b) : (!buf) -> ()
  // CHECK-NEXT: 10
  call @print_last(%same) : (!buf) -> ()

  // So does the owned result of which it is a view.
  %view, %owner = call @view_and_owner(%k10) : (i32) -> (memref<?xi32>, !buf)
  %static = memref.cast %view : memref<?xi32> to !buf
  // CHECK-NEXT: 10
  call @print_last(%static) : (!buf) -> ()
  return
}
