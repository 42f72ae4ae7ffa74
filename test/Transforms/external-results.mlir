// RUN: devmem-opt %s --split-input-file --verify-diagnostics --devmem-import --devmem-place | FileCheck %s
// RUN: devmem-opt %s --split-input-file --devmem-import=warnings=off -o /dev/null 2>&1 | not grep warning:
// RUN: devmem-opt %s --split-input-file --devmem-import=ownership=explicit -o /dev/null 2>&1 \
// RUN:   | not grep 'warning: result'

!buf = memref<4xf32>
// expected-warning @below {{result 0 of the external function 'unmarked' is taken to come from malloc, and is freed; mark it {devmem.borrowed} if}}
func.func private @unmarked() -> !buf
func.func private @gives() -> (!buf {devmem.owned})
func.func private @never_called() -> !buf

// CHECK-LABEL: @warns_once
// CHECK-COUNT-3: memref.dealloc
func.func @warns_once() {
  // expected-note @below {{called here}}
  %a = call @unmarked() : () -> !buf
  %b = call @unmarked() : () -> !buf
  %c = call @gives() : () -> !buf
  return
}

// CHECK-LABEL: @marked_call
// CHECK-NOT: memref.dealloc
func.func @marked_call(%f: () -> !buf) {
  %a = func.call_indirect %f() {res_attrs = [{devmem.borrowed}]} : () -> !buf
  return
}

// -----

!buf = memref<4xf32>
// expected-warning @below {{external function 'left'}}
func.func private @left() -> !buf
func.func private @right() -> (!buf {devmem.owned})

// CHECK-LABEL: @indirect
// CHECK: memref.dealloc
func.func @indirect(%c: i1) {
  %left = func.constant @left : () -> !buf
  %right = func.constant @right : () -> !buf
  %f = arith.select %c, %left, %right : () -> !buf
  // expected-note @below {{called here}}
  %a = func.call_indirect %f() : () -> !buf
  return
}

// -----

!buf = memref<4xf32>
func.func private @lends() -> (!buf {devmem.borrowed})
func.func private @gives() -> (!buf {devmem.owned})

// CHECK-LABEL: @lent_or_given
// CHECK-NOT: memref.dealloc
func.func @lent_or_given(%c: i1) {
  %lends = func.constant @lends : () -> !buf
  %gives = func.constant @gives : () -> !buf
  %f = arith.select %c, %lends, %gives : () -> !buf
  // expected-warning @below {{this buffer is never freed}}
  %a = func.call_indirect %f() : () -> !buf
  return
}

func.func @lends_what_it_drops() -> (!buf {devmem.borrowed}) {
  // expected-warning @below {{this buffer may never be freed, because 'lends_what_it_drops' returns it as devmem.borrowed}}
  %a = memref.alloc() : !buf
  return %a : !buf
}
