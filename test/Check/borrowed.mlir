// RUN: devmem-opt %s --devmem-check --verify-diagnostics -o /dev/null

!m = memref<8xf32>
// expected-note @below {{this only lends it}}
func.func private @table() -> (!m {devmem.borrowed})

func.func @direct() {
  %a = call @table() : () -> !m // expected-note {{comes from here}}
  %view = memref.cast %a : !m to memref<?xf32>
  memref.dealloc %view : memref<?xf32> // expected-error {{free of a borrowed result}}
  return
}

func.func private @wrapper() -> !m {
  %a = call @table() : () -> !m
  return %a : !m
}
func.func private @release(%a: !m) {
  memref.dealloc %a : !m // expected-note {{the callee frees it here}}
  return
}
func.func @through_calls() {
  %a = call @wrapper() : () -> !m // expected-note {{comes from here}}
  call @release(%a) : (!m) -> () // expected-error {{free of a borrowed result}}
  return
}

func.func @indirect() {
  %f = func.constant @table : () -> !m
  %a = func.call_indirect %f() : () -> !m // expected-note {{comes from here}}
  memref.dealloc %a : !m // expected-error {{free of a borrowed result}}
  return
}

func.func @sometimes(%c: i1, %other: !m) {
  %a = call @table() : () -> !m // expected-note {{comes from here}}
  %either = arith.select %c, %a, %other : !m
  memref.dealloc %either : !m // expected-warning {{possible free of a borrowed result}}
  return
}

// expected-note @below {{this only lends it}}
func.func private @same(%a: !m) -> (!m {devmem.borrowed}) {
  return %a : !m
}
func.func @frees_the_view() {
  %a = memref.alloc() : !m // expected-note {{allocated here}}
  %view = call @same(%a) : (!m) -> !m
  memref.dealloc %view : !m // expected-error {{free of a borrowed result}}
  return
}
func.func @frees_the_owner() {
  %a = memref.alloc() : !m
  %view = call @same(%a) : (!m) -> !m
  memref.dealloc %a : !m
  return
}
