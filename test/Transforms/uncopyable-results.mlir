// The host must not copy or free these results.
// RUN: devmem-opt %s --split-input-file --verify-diagnostics --devmem-import --devmem-place \
// RUN:   | FileCheck %s --implicit-check-not=memref.copy --implicit-check-not=memref.dealloc

!buf = memref<4xi32>
func.func private @start(%v: i32, %m: !buf) -> !async.token {
  %token = async.execute {
    linalg.fill ins(%v : i32) outs(%m : !buf)
    async.yield
  }
  return %token : !async.token
}

// CHECK-LABEL: @still_written
// expected-warning @below {{cannot be copied, because asynchronous work may still be using it}}
func.func @still_written(%v: i32) -> (!async.token, !buf) {
  // expected-warning @below {{never freed}}
  %m = memref.alloc() : !buf
  // expected-note @below {{from here on}}
  %token = call @start(%v, %m) : (i32, !buf) -> !async.token
  return %token, %m : !async.token, !buf
}

// -----

!buf = memref<4xi32>
// CHECK-LABEL: @view_of_storage
// expected-warning @below {{cannot be copied, because it may be on a device}}
func.func @view_of_storage(%storage: !devmem.storage<device>) -> !buf {
  %c0 = arith.constant 0 : index
  %m = devmem.storage.view %storage[%c0] : !devmem.storage<device> -> !buf
  return %m : !buf
}

func.func private @weights() -> (!buf {devmem.borrowed, devmem.scope = #devmem.scope<device>})
func.func private @create() -> (!buf {devmem.scope = #devmem.scope<device>})

// expected-warning @below {{cannot be copied, because it may be on a device}}
func.func @wrapper() -> !buf {
  %m = call @weights() : () -> !buf
  return %m : !buf
}

func.func @drops_device_memory() {
  // expected-warning @below {{never freed, because its allocator cannot be told}}
  %m = call @create() : () -> !buf
  return
}

// -----

// CHECK-LABEL: @nothing
// expected-warning @below {{cannot be copied, because it may be poison}}
func.func @nothing() -> memref<1000000xi32> {
  %none = ub.poison : memref<1000000xi32>
  return %none : memref<1000000xi32>
}
