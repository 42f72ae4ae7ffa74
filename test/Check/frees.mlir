// RUN: devmem-opt %s --devmem-check --split-input-file --verify-diagnostics -o /dev/null

// Use after free, double free and the return of freed memory. Each fault has a correct twin.

!m = memref<8xf32>
func.func @use_after_free(%i: index) -> f32 {
  %a = memref.alloc() : !m // expected-note {{allocated here}}
  %v = memref.subview %a[2] [4] [1] : !m to memref<4xf32, strided<[1], offset: 2>>
  memref.dealloc %a : !m // expected-note {{freed here}}
  // expected-error @below {{use after free}}
  %x = memref.load %v[%i] : memref<4xf32, strided<[1], offset: 2>>
  return %x : f32
}

// What upstream's --optimize-allocation-liveness makes of a transpose, and of an address.
func.func @freed_too_early(%i: index) {
  %a = memref.alloc() : memref<2x3xf32> // expected-note {{allocated here}}
  %t = memref.transpose %a (i, j) -> (j, i) : memref<2x3xf32> to memref<3x2xf32, strided<[1, 3]>>
  memref.dealloc %a : memref<2x3xf32> // expected-note {{freed here}}
  %x = memref.load %t[%i, %i] : memref<3x2xf32, strided<[1, 3]>> // expected-error {{use after free}}
  %b = memref.alloc() : !m // expected-note {{allocated here}}
  %index = memref.extract_aligned_pointer_as_index %b : !m -> index
  memref.dealloc %b : !m // expected-note {{freed here}}
  %address = arith.index_cast %index : index to i64
  %pointer = llvm.inttoptr %address : i64 to !llvm.ptr
  %y = llvm.load %pointer : !llvm.ptr -> f32 // expected-error {{use after free}}
  return
}

func.func @shape_after_free(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %a = memref.alloc(%n) : memref<?xf32>
  memref.dealloc %a : memref<?xf32>
  %d = memref.dim %a, %c0 : memref<?xf32>
  return %d : index
}

func.func @freed_in_one_arm(%c: i1, %x: f32) {
  %a = memref.alloc() : !m // expected-note {{allocated here}}
  scf.if %c {
    memref.dealloc %a : !m // expected-note {{freed here}}
  }
  // expected-warning @below {{possible use after free}}
  linalg.fill ins(%x : f32) outs(%a : !m)
  return
}

func.func @used_in_the_other_case(%n: index, %k: index, %x: f32) {
  %a = memref.alloc() : !m
  %less = arith.cmpi slt, %n, %k : index
  scf.if %less {
    memref.dealloc %a : !m
  }
  %rest = arith.cmpi sge, %n, %k : index
  scf.if %rest {
    linalg.fill ins(%x : f32) outs(%a : !m)
    memref.dealloc %a : !m
  }
  return
}

func.func @freed_in_both_arms(%c: i1, %x: f32) {
  %a = memref.alloc() : !m // expected-note {{allocated here}}
  cf.cond_br %c, ^left, ^right
^left:
  memref.dealloc %a : !m // expected-note {{freed here}}
  cf.br ^join(%a : !m)
^right:
  memref.dealloc %a : !m // expected-note {{freed here}}
  cf.br ^join(%a : !m)
^join(%b: !m):
  // expected-error @below {{use after free}}
  linalg.fill ins(%x : f32) outs(%b : !m)
  return
}

func.func @the_survivor_goes_on(%c: i1, %x: f32) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  %kept = arith.select %c, %a, %b : !m
  %dropped = arith.select %c, %b, %a : !m
  memref.dealloc %dropped : !m
  linalg.fill ins(%x : f32) outs(%kept : !m)
  memref.dealloc %kept : !m
  return
}

func.func @double_free() {
  %a = memref.alloc() : !m // expected-note {{allocated here}}
  %b = memref.cast %a : !m to memref<?xf32>
  memref.dealloc %a : !m // expected-note {{freed here}}
  memref.dealloc %b : memref<?xf32> // expected-error {{double free}}
  return
}

func.func @return_freed() -> !m {
  %a = memref.alloc() : !m // expected-note {{allocated here}}
  memref.dealloc %a : !m // expected-note {{freed here}}
  return %a : !m // expected-error {{return of freed memory}}
}

func.func @return_a_copy() -> !m {
  %a = memref.alloc() : !m
  %b = bufferization.clone %a : !m to !m
  memref.dealloc %a : !m
  return %b : !m
}

func.func @return_stack() -> !m {
  %a = memref.alloca() : !m // expected-note {{allocated here}}
  return %a : !m // expected-warning {{possible use after return: the result is stack memory}}
}

// -----

// Raw addresses.

func.func @raw(%d: i32, %to: i64, %n: index) {
  %p = devmem.target_allocmem %d : i32, i8, %n : index // expected-note {{allocated here}}
  devmem.target_freemem %d, %p : i32, i64 // expected-note {{freed here}}
  devmem.target_memcpy %p on %d to %to on %d, %n // expected-error {{use after free}}
  return
}

func.func @omp(%d: i32) {
  %p = omp.target_allocmem %d : i32, i64 // expected-note {{allocated here}}
  omp.target_freemem %d, %p : i32, i64 // expected-note {{freed here}}
  omp.target_freemem %d, %p : i32, i64 // expected-error {{double free}}
  return
}

func.func @null_is_freed_freely(%d: i32) {
  %null = arith.constant 0 : i64
  devmem.target_freemem %d, %null : i32, i64
  devmem.target_freemem %d, %null : i32, i64
  %p = devmem.target_allocmem %d may_fail : i32, i64
  %got = arith.cmpi ne, %p, %null : i64
  scf.if %got {
    devmem.target_freemem %d, %p : i32, i64
  }
  return
}

// -----

// Loops.

!m = memref<8xf32>
func.func @freed_in_every_iteration() {
  %a = memref.alloc() : !m // expected-note {{allocated here}}
  affine.for %i = 0 to 2 {
    // expected-error @below {{double free: every iteration of the loop does this}}
    memref.dealloc %a : !m
  }
  return
}

func.func @one_iteration() {
  %a = memref.alloc() : !m
  affine.for %i = 0 to 1 {
    memref.dealloc %a : !m
  }
  return
}

func.func @freed_in_the_last_iteration(%n: index, %last: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : !m
  scf.for %i = %c0 to %n step %c1 {
    %done = arith.cmpi eq, %i, %last : index
    scf.if %done {
      memref.dealloc %a : !m
    }
  }
  return
}

func.func @carries_freed_memory(%first: !m) {
  %last = affine.for %i = 0 to 4 iter_args(%old = %first) -> !m {
    %new = memref.alloc() : !m // expected-note {{allocated here}}
    // expected-error @below {{use after free in the next iteration}}
    memref.copy %old, %new : !m to !m
    memref.dealloc %new : !m // expected-note {{freed here}}
    affine.yield %new : !m
  }
  return
}

func.func @double_buffering(%n: index) {
  %first = memref.alloc() : !m
  %last = affine.for %i = 0 to %n iter_args(%old = %first) -> !m {
    %new = memref.alloc() : !m
    memref.copy %old, %new : !m to !m
    memref.dealloc %old : !m
    affine.yield %new : !m
  }
  memref.dealloc %last : !m
  return
}

func.func @the_first_is_borrowed(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = memref.alloca() : !m
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%old = %first) -> !m {
    %new = memref.alloc() : !m
    %later = arith.cmpi sgt, %i, %c0 : index
    scf.if %later {
      memref.dealloc %old : !m
    }
    scf.yield %new : !m
  }
  %ran = arith.cmpi sgt, %n, %c0 : index
  scf.if %ran {
    memref.dealloc %last : !m
  }
  return
}

func.func private @more() -> i1
func.func @freed_on_the_back_edge() {
  %a = memref.alloc() : !m // expected-note {{allocated here}}
  cf.br ^loop
^loop:
  // expected-warning @below {{possible double free: every iteration of the loop does this}}
  memref.dealloc %a : !m
  %more = call @more() : () -> i1
  cf.cond_br %more, ^loop, ^exit
^exit:
  return
}

func.func @replaced_in_a_while_loop() {
  %first = memref.alloc() : !m
  %last = scf.while (%old = %first) : (!m) -> !m {
    %more = func.call @more() : () -> i1
    scf.condition(%more) %old : !m
  } do {
  ^bb0(%old: !m):
    %new = memref.alloc() : !m
    memref.copy %old, %new : !m to !m
    memref.dealloc %old : !m
    scf.yield %new : !m
  }
  memref.dealloc %last : !m
  return
}

// -----

// Calls.

!m = memref<8xf32>
func.func private @release(%a: !m) {
  memref.dealloc %a : !m // expected-note {{freed here}}
  return
}
func.func private @fill(%a: !m, %x: f32) {
  linalg.fill ins(%x : f32) outs(%a : !m) // expected-note {{used here}}
  return
}
func.func private @same(%a: !m) -> !m {
  return %a : !m
}

func.func @through_calls(%x: f32) {
  %a = memref.alloc() : !m // expected-note {{allocated here}}
  %b = call @same(%a) : (!m) -> !m
  call @release(%a) : (!m) -> () // expected-note {{during this call}}
  call @fill(%b, %x) : (!m, f32) -> () // expected-error {{use after free}}
  return
}

func.func @in_order(%x: f32) {
  %a = memref.alloc() : !m
  %b = call @same(%a) : (!m) -> !m
  call @fill(%b, %x) : (!m, f32) -> ()
  call @release(%a) : (!m) -> ()
  return
}

func.func private @release_if(%a: !m, %owned: i1) {
  scf.if %owned {
    memref.dealloc %a : !m // expected-note {{freed here}}
  }
  return
}

func.func @flag_set() {
  %true = arith.constant true
  %a = memref.alloc() : !m // expected-note {{allocated here}}
  call @release_if(%a, %true) : (!m, i1) -> () // expected-note {{during this call}}
  memref.dealloc %a : !m // expected-error {{double free}}
  return
}

func.func @flag_clear() {
  %false = arith.constant false
  %a = memref.alloc() : !m
  call @release_if(%a, %false) : (!m, i1) -> ()
  memref.dealloc %a : !m
  return
}

// -----

// Guards that are trusted, and paths that are never taken.

!m = memref<8xf32>
func.func @addresses_are_compared(%b: !m) {
  %a = memref.alloc() : !m
  %pa = memref.extract_aligned_pointer_as_index %a : !m -> index
  %pb = memref.extract_aligned_pointer_as_index %b : !m -> index
  %differ = arith.cmpi ne, %pa, %pb : index
  memref.dealloc %b : !m
  scf.if %differ {
    memref.dealloc %a : !m
  }
  return
}

func.func @flags_are_in_memory(%flags: memref<i1>, %x: f32) {
  %a = memref.alloc() : !m
  %early = memref.load %flags[] : memref<i1>
  scf.if %early {
    memref.dealloc %a : !m
  }
  %late = memref.load %flags[] : memref<i1>
  scf.if %late {
    memref.dealloc %a : !m
  }
  return
}

func.func @twice_under_one_guard(%flags: memref<i1>) {
  %a = memref.alloc() : !m // expected-note {{allocated here}}
  %owned = memref.load %flags[] : memref<i1>
  scf.if %owned {
    memref.dealloc %a : !m // expected-note {{freed here}}
    memref.dealloc %a : !m // expected-error {{double free}}
  }
  return
}

func.func private @never_early(%mode: index) {
  %c2 = arith.constant 2 : index
  %a = memref.alloc() : !m
  %twice = arith.muli %mode, %c2 : index
  %early = arith.cmpi ult, %twice, %c2 : index
  scf.if %early {
    memref.dealloc %a : !m
  }
  memref.dealloc %a : !m
  return
}
func.func @constant_argument() {
  %c3 = arith.constant 3 : index
  call @never_early(%c3) : (index) -> ()
  return
}

func.func @gives_up(%failed: i1) {
  %false = arith.constant false
  %a = memref.alloc() : !m
  scf.if %failed {
    memref.dealloc %a : !m
    cf.assert %false, "failed"
  }
  memref.dealloc %a : !m
  return
}

// -----

// In a cycle with two entries, nothing counts as certain.

!m = memref<8xf32>
func.func private @more() -> i1
func.func @irreducible(%c: i1, %x: f32) {
  %a = memref.alloc() : !m // expected-note {{allocated here}}
  cf.cond_br %c, ^ping, ^pong
^ping:
  linalg.fill ins(%x : f32) outs(%a : !m)
  cf.br ^pong
^pong:
  %more = call @more() : () -> i1
  cf.cond_br %more, ^ping, ^exit
^exit:
  memref.dealloc %a : !m // expected-note {{freed here}}
  memref.dealloc %a : !m // expected-warning {{possible double free}}
  return
}
