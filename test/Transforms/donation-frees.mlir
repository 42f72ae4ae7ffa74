// In a program with its own frees, a donation neither leaks nor frees twice.
// DEFINE: %{run} = devmem-run %s --fail-on-leak --shared-libs=%t.so
// DEFINE: %{check} = FileCheck %s --match-full-lines --implicit-check-not=warning
// RUN: echo 'typedef struct { int *base, *data; long offset, size, stride; } Buffer; \
// RUN:   void _mlir_ciface_negate(Buffer *result, Buffer *x) { \
// RUN:     x->data[0] = -x->data[0]; *result = *x; }' | clang -shared -fPIC -xc - -o %t.so
// RUN: %{run} 2>&1 | %{check}
// RUN: %{run} --ownership=explicit 2>&1 | %{check}
// RUN: %{run} --ownership=explicit --plan=false 2>&1 | %{check}
// RUN: %{run} --ownership=explicit --sanitize 2>&1 | %{check}
// RUN: %{run} --ownership=infer 2>&1 | %{check}

!buf = memref<1xi32>
func.func private @negate(!buf {devmem.donated_to = 0 : i64}) -> !buf attributes {llvm.emit_c_interface}

func.func private @print(%m: !buf) {
  %c0 = arith.constant 0 : index
  %v = memref.load %m[%c0] : !buf
  vector.print %v : i32
  return
}

func.func private @sum(%x: !buf, %y: !buf) -> !buf {
  %new = memref.alloc() : !buf
  linalg.add ins(%x, %y : !buf, !buf) outs(%new : !buf)
  return %new : !buf
}

func.func @from_a_call(%x: !buf {devmem.donated_to = 0 : i64}) -> !buf {
  %new = call @sum(%x, %x) : (!buf, !buf) -> !buf
  return %new : !buf
}

func.func @sometimes(%x: !buf {devmem.donated_to = 0 : i64}, %square: i1) -> !buf {
  %result = scf.if %square -> !buf {
    %new = memref.alloc() : !buf
    linalg.mul ins(%x, %x : !buf, !buf) outs(%new : !buf)
    scf.yield %new : !buf
  } else {
    scf.yield %x : !buf
  }
  return %result : !buf
}

func.func @and_a_copy(%x: !buf {devmem.donated_to = 0 : i64}) -> (!buf, !buf) {
  %new = memref.alloc() : !buf
  linalg.add ins(%x, %x : !buf, !buf) outs(%new : !buf)
  return %new, %new : !buf, !buf
}

func.func @swap(%x: !buf {devmem.donated_to = 1 : i64}, %y: !buf {devmem.donated_to = 0 : i64})
    -> (!buf, !buf) {
  return %x, %y : !buf, !buf
}

func.func @main() {
  %three = arith.constant 3 : i32
  %true = arith.constant true
  %false = arith.constant false
  %a = memref.alloc() : !buf
  linalg.fill ins(%three : i32) outs(%a : !buf)
  %0 = call @from_a_call(%a) : (!buf) -> !buf
  %1 = call @sometimes(%0, %true) : (!buf, i1) -> !buf
  %2 = call @sometimes(%1, %false) : (!buf, i1) -> !buf
  %3, %b = call @and_a_copy(%2) : (!buf) -> (!buf, !buf)
  %4 = call @negate(%3) : (!buf) -> !buf
  %5:2 = call @swap(%4, %b) : (!buf, !buf) -> (!buf, !buf)
  // CHECK: 72
  // CHECK-NEXT: -72
  call @print(%a) : (!buf) -> ()
  call @print(%b) : (!buf) -> ()
  // A buffer may be freed by either of its names.
  memref.dealloc %5#1 : !buf
  memref.dealloc %b : !buf
  return
}
