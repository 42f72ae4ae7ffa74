// RUN: devmem-opt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics \
// RUN:   --devmem-import --devmem-place | FileCheck %s --implicit-check-not=dealloc --implicit-check-not=inferred

// CHECK-LABEL: @stored
func.func @stored(%box: memref<memref<4xf32>>) {
  // expected-warning @below {{this buffer is never freed, because it escapes to an op that may keep it}}
  %b = memref.alloc() : memref<4xf32>
  // expected-note @below {{from here on}}
  memref.store %b, %box[] : memref<memref<4xf32>>
  return
}

// -----

// CHECK-LABEL: @never_awaited
func.func @never_awaited(%v: f32) -> !async.token {
  // expected-warning @below {{this buffer is never freed, because asynchronous work may still be using it}}
  %b = memref.alloc() : memref<f32>
  %token = async.execute {
    // expected-note @below {{from here on}}
    memref.store %v, %b[] : memref<f32>
    async.yield
  }
  return %token : !async.token
}

// -----

// CHECK-LABEL: @closure
func.func @closure(%v: f32) {
  // expected-warning @below {{this buffer is never freed, because it escapes to an op that may keep it}}
  %b = memref.alloc() : memref<f32>
  "test.later"() ({
    // expected-note @below {{from here on}}
    memref.store %v, %b[] : memref<f32>
    "test.end"() : () -> ()
  }) : () -> ()
  return
}

// -----

// CHECK-LABEL: @in_a_future
async.func private @in_a_future() -> !async.value<memref<f32>> {
  %b = memref.alloc() : memref<f32>
  return %b : memref<f32>
}

// Only a caller outside the module gets this one, and owns it.
async.func @handed_out() -> !async.value<memref<f32>> {
  %b = memref.alloc() : memref<f32>
  return %b : memref<f32>
}

func.func @awaits_twice() -> f32 {
  // expected-warning @below {{this buffer is never freed, because its async value has another use than one await}}
  %future = async.call @in_a_future() : () -> !async.value<memref<f32>>
  %first = async.await %future : !async.value<memref<f32>>
  %b = async.await %future : !async.value<memref<f32>>
  %v = memref.load %b[] : memref<f32>
  return %v : f32
}

// -----

// Upstream erases a loop that has no effects, and its barrier too.
// CHECK-LABEL: @erasable_barrier
func.func @erasable_barrier(%v: f32, %n: index) {
  // expected-warning @below {{this buffer is never freed, because asynchronous work may still be using it}}
  %b = memref.alloc() : memref<f32>
  omp.task {
    // expected-note @below {{from here on}}
    memref.store %v, %b[] : memref<f32>
    omp.terminator
  }
  omp.wsloop {
    omp.loop_nest (%i) : index = (%n) to (%n) step (%n) {
      omp.yield
    }
  }
  %x = memref.load %b[] : memref<f32>
  return
}
