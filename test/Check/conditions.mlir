// RUN: devmem-opt %s --devmem-check --split-input-file --verify-diagnostics -o /dev/null

// Conditions that come from switches, compared flags and bufferization.dealloc.

!m = memref<8xf32>
func.func @switch(%k: i32, %i: index) {
  %a = memref.alloc() : !m // expected-note {{allocated here}}
  cf.switch %k : i32, [default: ^keep, 1: ^free]
^free:
  memref.dealloc %a : !m // expected-note {{freed here}}
  %x = memref.load %a[%i] : !m // expected-error {{use after free}}
  return
^keep:
  %y = memref.load %a[%i] : !m
  memref.dealloc %a : !m
  return
}

// -----

!m = memref<8xf32>
func.func @opposite_flags(%early: i1) {
  %false = arith.constant false
  %a = memref.alloc() : !m
  scf.if %early {
    memref.dealloc %a : !m
  }
  %late = arith.cmpi eq, %early, %false : i1
  scf.if %late {
    memref.dealloc %a : !m
  }
  return
}

// -----

!m = memref<8xf32>
func.func @bufferization_dealloc(%i: index) {
  %true = arith.constant true
  %a = memref.alloc() : !m // expected-note {{allocated here}}
  %x = memref.load %a[%i] : !m
  bufferization.dealloc (%a : !m) if (%true) // expected-note {{freed here}}
  %y = memref.load %a[%i] : !m // expected-error {{use after free}}
  return
}

// -----

!m = memref<8xf32>
func.func @freed_and_passed_on(%first: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %last = scf.for %i = %c0 to %c4 step %c1 iter_args(%old = %first) -> !m {
    memref.dealloc %old : !m // expected-error {{double free in the next iteration}}
    %new = memref.alloc() : !m // expected-note {{allocated here}}
    memref.dealloc %new : !m // expected-note {{freed here}}
    scf.yield %new : !m
  }
  return
}
