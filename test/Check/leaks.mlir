// RUN: devmem-opt %s --devmem-check=ownership=explicit --split-input-file --verify-diagnostics -o /dev/null
// Where the frees are inferred, nothing leaks.
// RUN: devmem-opt %s --devmem-check='ownership=infer warnings=error' --split-input-file -o /dev/null

!m = memref<8xf32>
func.func @one_of_two() {
  %a = memref.alloc() : !m // expected-error {{leak: the memory is never freed}}
  %b = memref.alloc() : !m
  memref.dealloc %b : !m // expected-note {{this free makes ownership explicit}}
  return
}

func.func @early_return(%c: i1) {
  // expected-warning @below {{possible leak: the memory is not freed on every path}}
  %a = memref.alloc() : !m
  cf.cond_br %c, ^early, ^late
^early:
  return
^late:
  memref.dealloc %a : !m // expected-note {{freed here}}
  return
}

func.func @returned_or_freed(%c: i1, %other: !m) -> !m {
  %a = memref.alloc() : !m
  cf.cond_br %c, ^early, ^late
^early:
  return %a : !m
^late:
  memref.dealloc %a : !m
  return %other : !m
}

func.func @stored(%slot: memref<!m>) {
  %a = memref.alloc() : !m
  memref.store %a, %slot[] : memref<!m>
  return
}

func.func @dropped_by_a_loop(%first: !m) -> !m {
  %last = affine.for %i = 0 to 4 iter_args(%old = %first) -> !m {
    // expected-error @below {{leak: the next iteration drops the memory without freeing it}}
    %new = memref.alloc() : !m
    memref.copy %old, %new : !m to !m
    affine.yield %new : !m
  }
  return %last : !m
}

func.func private @make() -> !m {
  %a = memref.alloc() : !m // expected-note {{allocated here}}
  return %a : !m
}
func.func private @borrow(!m)

func.func @result_is_dropped() {
  %a = call @make() : () -> !m // expected-error {{leak: the memory is never freed}}
  call @borrow(%a) : (!m) -> ()
  return
}

func.func @result_is_freed() {
  %a = call @make() : () -> !m
  call @borrow(%a) : (!m) -> ()
  memref.dealloc %a : !m
  return
}

func.func @kernel_memory(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
      threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %shared = memref.alloc() : memref<8xf32, #gpu.address_space<workgroup>>
    gpu.terminator
  }
  return
}

// -----

// Each dialect answers for itself: the frees of memref.alloc are inferred here.
func.func @families() {
  %host = memref.alloc() : memref<8xf32>
  %a = gpu.alloc () : memref<8xf32> // expected-error {{leak: the memory is never freed}}
  %b = gpu.alloc () : memref<8xf32>
  gpu.dealloc %b : memref<8xf32> // expected-note {{this free makes ownership explicit}}
  return
}

// -----

// A path that ends the program does not come out of its region.
func.func private @abort()
func.func @no_leak_on_a_dead_end(%ok: i1) {
  %r = scf.execute_region -> memref<f32> {
    %a = memref.alloc() : memref<f32>
    cf.cond_br %ok, ^on, ^stop
  ^stop:
    func.call @abort() : () -> ()
    llvm.unreachable
  ^on:
    scf.yield %a : memref<f32>
  }
  memref.dealloc %r : memref<f32>
  return
}
