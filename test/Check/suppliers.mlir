// RUN: devmem-opt %s --devmem-check --verify-diagnostics -o /dev/null

// Memory goes back to where it came from.

!m = memref<8xf32>
!pool = !devmem.pool<device>
!storage = !devmem.storage<device>

func.func @wrong_device() {
  %d0 = arith.constant 0 : i32
  %d1 = arith.constant 1 : i32
  %p = devmem.target_allocmem %d0 : i32, i64 // expected-note {{allocated here}}
  // expected-error @below {{free on the wrong device: the memory is on device 0, not 1}}
  devmem.target_freemem %d1, %p : i32, i64
  return
}

func.func @maybe_the_same_device(%d: i32, %e: i32) {
  %p = devmem.target_allocmem %d : i32, i64
  devmem.target_freemem %e, %p : i32, i64
  return
}

func.func @the_host_ignores_the_device() {
  %d0 = arith.constant 0 : i32
  %d1 = arith.constant 1 : i32
  %a = devmem.alloc %d0 scope(host) : !m
  devmem.dealloc %d1 scope(host) %a : !m
  return
}

func.func @wrong_scope(%d: i32) {
  %a = devmem.alloc %d scope(managed) : !m // expected-note {{allocated here}}
  // expected-error @below {{free in the wrong scope: the memory is managed, not device}}
  devmem.dealloc %d scope(device) %a : !m
  return
}

func.func @wrong_allocator(%d: i32) {
  %a = devmem.alloc %d scope(host) : !m // expected-note {{allocated here}}
  // expected-error @below {{free by the wrong allocator: the memory needs devmem.dealloc, not memref.dealloc}}
  memref.dealloc %a : !m
  return
}

func.func @what_import_puts_right(%d: i32) {
  %a = gpu.alloc () : !m
  memref.dealloc %a : !m
  %p = omp.target_allocmem %d : i32, i64
  devmem.target_freemem %d, %p : i32, i64
  return
}

memref.global "private" @global : !m = dense<0.0>
func.func @not_allocated() {
  %stack = memref.alloca() : !m // expected-note {{allocated here}}
  memref.dealloc %stack : !m // expected-error {{free of stack memory}}
  %global = memref.get_global @global : !m // expected-note {{allocated here}}
  memref.dealloc %global : !m // expected-error {{free of a global}}
  return
}

func.func @freed_only_if_allocated(%c: i1) {
  %a = scf.if %c -> !m {
    %heap = memref.alloc() : !m
    scf.yield %heap : !m
  } else {
    %global = memref.get_global @global : !m
    scf.yield %global : !m
  }
  scf.if %c {
    memref.dealloc %a : !m
  }
  return
}

func.func @wrong_pool(%d: i32, %n: index) {
  %p = devmem.pool.create %d caching : !pool
  %q = devmem.pool.create %d caching : !pool
  %s = devmem.storage.alloc %p, %n : !pool -> !storage // expected-note {{allocated here}}
  // expected-error @below {{free to the wrong pool: the memory did not come from it}}
  devmem.storage.free %q, %s : !pool, !storage
  return
}

func.func @one_default_pool(%d: i32, %n: index) {
  %p = devmem.pool.default %d caching : !pool
  %q = devmem.pool.default %d caching : !pool
  %s = devmem.storage.alloc %p, %n : !pool -> !storage
  devmem.storage.free %q, %s : !pool, !storage
  return
}

func.func @destroyed_pool(%d: i32, %n: index) -> !storage {
  %p = devmem.pool.create %d caching : !pool // expected-note {{created here}}
  devmem.pool.destroy %p : !pool // expected-note {{destroyed here}}
  // expected-error @below {{use of a pool after it was destroyed}}
  %s = devmem.storage.alloc %p, %n : !pool -> !storage
  return %s : !storage
}

func.func @memory_outlives_its_pool(%d: i32, %n: index) {
  %p = devmem.pool.create %d caching : !pool
  %s = devmem.storage.alloc %p, %n : !pool -> !storage
  devmem.pool.destroy %p : !pool
  devmem.storage.free %p, %s : !pool, !storage
  return
}

func.func @default_pool(%d: i32) {
  %p = devmem.pool.default %d caching : !pool // expected-note {{created here}}
  // expected-error @below {{destruction of a default pool, which the whole process shares}}
  devmem.pool.destroy %p : !pool
  return
}

func.func @destroyed_stream(%d: i32) {
  %s = devmem.stream.create %d // expected-note {{created here}}
  devmem.stream.destroy %s // expected-note {{destroyed here}}
  devmem.stream.synchronize %s // expected-error {{use of a stream after it was destroyed}}
  return
}
