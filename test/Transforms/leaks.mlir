// A module with a free is explicit. What it never frees gets a warning, and a free if that is safe.
// RUN: clang -shared -fPIC %S/Inputs/library.c -o %t.so
// DEFINE: %{run} = devmem-run %s --shared-libs=%t.so
// RUN: %{run} --fail-on-leak 2> %t.log | FileCheck %s --match-full-lines
// RUN: FileCheck %s --check-prefix=LEAK -DKIND=warning < %t.log
// RUN: %{run} --fail-on-leak --plan=false | FileCheck %s --match-full-lines
// RUN: %{run} --entry=hands_over | FileCheck %s --match-full-lines --check-prefix=KEPT

// DEFINE: %{opt} = devmem-opt %s -o /dev/null
// RUN: not %{opt} --devmem-openmp-pipeline=ownership=explicit 2>&1 | FileCheck %s --check-prefix=LEAK -DKIND=error
// RUN: not %{opt} --devmem-openmp-pipeline=warnings=error 2>&1 | FileCheck %s --check-prefix=LEAK -DKIND=error
// RUN: %{opt} --devmem-openmp-pipeline=warnings=off 2>&1 | count 0
// RUN: devmem-opt %s --devmem-import --devmem-place | FileCheck %s --check-prefix=IR

!buf = memref<4xi32>
func.func private @keep(!buf) attributes {llvm.emit_c_interface}
func.func private @consume(!buf) attributes {llvm.emit_c_interface}
func.func private @read_kept() -> i32

func.func private @print_first(%m: !buf) {
  %c0 = arith.constant 0 : index
  %v = memref.load %m[%c0] : !buf
  vector.print %v : i32
  return
}

func.func @filled(%v: i32) -> !buf {
  %m = memref.alloc() : !buf
  linalg.fill ins(%v : i32) outs(%m : !buf)
  return %m : !buf
}

func.func @main() {
  %k1 = arith.constant 1 : i32
  %host = arith.constant -1 : i32
  %scratch = memref.alloc() : !buf
  // LEAK: leaks.mlir:[[@LINE+1]]:14: [[KIND]]: leak: the memory is never freed
  %forever = memref.alloc() : !buf
  linalg.fill ins(%k1 : i32) outs(%scratch : !buf)
  memref.copy %scratch, %forever : !buf to !buf
  // LEAK: leaks.mlir:[[@LINE+1]]:3: note: this free makes ownership explicit
  memref.dealloc %scratch : !buf
  // CHECK: 1
  call @print_first(%forever) : (!buf) -> ()

  %first = call @filled(%k1) : (i32) -> !buf
  %last = affine.for %i = 0 to 3 iter_args(%old = %first) -> !buf {
    %new = memref.alloc() : !buf
    linalg.add ins(%old, %old : !buf, !buf) outs(%new : !buf)
    affine.yield %new : !buf
  }
  // CHECK-NEXT: 8
  call @print_first(%last) : (!buf) -> ()

  %freed = devmem.alloc %host scope(host) : !buf
  %leaked = devmem.alloc %host scope(host) : !buf
  devmem.dealloc %host scope(host) %freed : !buf
  memref.copy %last, %leaked : !buf to !buf
  // CHECK-NEXT: 8
  call @print_first(%leaked) : (!buf) -> ()
  return
}

func.func private @keep_for_later(%m: !buf) {
  call @keep(%m) : (!buf) -> ()
  return
}

// An external function may be the reason why these have no free.
// IR-LABEL: func @hands_over
// IR-COUNT-2: memref.alloc
// IR-NOT: memref.dealloc
// IR: return
func.func @hands_over() {
  %k5 = arith.constant 5 : i32
  %k6 = arith.constant 6 : i32
  %kept = memref.alloc() : !buf
  linalg.fill ins(%k5 : i32) outs(%kept : !buf)
  call @keep_for_later(%kept) : (!buf) -> ()
  %given = memref.alloc() : !buf
  linalg.fill ins(%k6 : i32) outs(%given : !buf)
  call @consume(%given) : (!buf) -> ()
  %v = call @read_kept() : () -> i32
  // KEPT: 5
  vector.print %v : i32
  return
}
