// REQUIRES: mlir
// RUN: devmem-opt %s --split-input-file --verify-diagnostics \
// RUN:   --devmem-memref-pipeline='arena=global warnings=off'
// RUN: echo | not devmem-opt --devmem-memref-pipeline='arena=global sanitize=true' 2>&1 \
// RUN:   | grep "option 'sanitize' needs an allocator"

func.func private @use(memref<?xf32>)
func.func private @callee(%n: index) {
  %c4 = arith.constant 4 : index
  %fixed = memref.alloc(%c4) : memref<?xf32>
  // expected-error @below {{needs an allocator, which arena=global does without: its size has no bound}}
  // expected-note @below {{devmem.bound}}
  %open = memref.alloc(%n) : memref<?xf32>
  memref.copy %fixed, %open : memref<?xf32> to memref<?xf32>
  call @use(%open) : (memref<?xf32>) -> ()
  return
}
func.func @unbounded(%n: index) {
  call @callee(%n) : (index) -> ()
  return
}

// -----

func.func @result() -> memref<4xf32> {
  // expected-error @below {{it is returned from a public function}}
  // expected-note @below {{result-arguments=true}}
  %a = memref.alloc() : memref<4xf32>
  return %a : memref<4xf32>
}

// -----

func.func @recursive(%in: memref<4xf32>, %again: i1) {
  // expected-error @below {{it is held while its function may be called again}}
  // expected-note @below {{turn the recursion into a loop}}
  %a = memref.alloc() : memref<4xf32>
  linalg.exp ins(%in : memref<4xf32>) outs(%a : memref<4xf32>)
  scf.if %again {
    // expected-note @below {{because of this op}}
    func.call @recursive(%a, %again) : (memref<4xf32>, i1) -> ()
  }
  return
}

// -----

func.func private @use(memref<4xf32>)
func.func @threads() {
  scf.forall (%i) in (4) {
    // expected-error @below {{each of the threads or tasks that run it needs its own}}
    // expected-note @below {{run them in turn}}
    %a = memref.alloc() : memref<4xf32>
    func.call @use(%a) : (memref<4xf32>) -> ()
  }
  return
}

// -----

func.func private @use(memref<4xf32>)
func.func @work() {
  %a = memref.alloc() : memref<4xf32>
  call @use(%a) : (memref<4xf32>) -> ()
  return
}
func.func @calls_in_threads() {
  scf.forall (%i) in (4) {
    // expected-error @below {{its callee has buffers}}
    // expected-note @below {{pass in those buffers}}
    func.call @work() : () -> ()
  }
  return
}

// -----

func.func private @use(memref<4xf32>)
func.func private @register(() -> ())
// expected-error @below {{whoever gets its address may call it}}
// expected-note @below {{as arguments}}
func.func private @callback() {
  %a = memref.alloc() : memref<4xf32>
  call @use(%a) : (memref<4xf32>) -> ()
  return
}
func.func @install() {
  // expected-note @below {{because of this op}}
  %f = func.constant @callback : () -> ()
  call @register(%f) : (() -> ()) -> ()
  return
}

// -----

func.func private @make() -> (memref<4xf32> {devmem.owned})
func.func @foreign() {
  // expected-error @below {{the buffer that it gives must be freed}}
  // expected-note @below {{devmem.borrowed}}
  %a = call @make() : () -> memref<4xf32>
  return
}

// -----

func.func @frees(%a: memref<4xf32>) {
  // expected-error @below {{it frees memory that the module has not allocated}}
  memref.dealloc %a : memref<4xf32>
  return
}

// -----

func.func @device(%device: i32) {
  // expected-error @below {{it is not in the host's own memory}}
  %a = devmem.alloc %device scope(device) : memref<4xf32>
  devmem.dealloc %device scope(device) %a : memref<4xf32>
  return
}

// -----

module attributes {devmem.memories = [{space = 1, capacity = 64, base = 4100}]} {
  func.func private @use(memref<16xf32, 1>)
  // expected-error @below {{the global arena (host, space 1) needs 124 bytes for this function and its callees, but the capacity is 64}}
  // expected-note @below {{that includes 60 bytes from 'base'}}
  func.func @misaligned() {
    %a = memref.alloc() : memref<16xf32, 1>
    call @use(%a) : (memref<16xf32, 1>) -> ()
    return
  }
}

// -----

module attributes {devmem.memories = [{space = 1, base = 0xffffffc0}],
                   dlti.dl_spec = #dlti.dl_spec<index = 32>} {
  func.func private @use(memref<32xf32, 1>)
  // expected-error @below {{ends beyond what an index can address}}
  func.func @wraps() {
    %a = memref.alloc() : memref<32xf32, 1>
    call @use(%a) : (memref<32xf32, 1>) -> ()
    return
  }
}

// -----

module attributes {memory.placed} {
  func.func @skipped() {
    // expected-error @below {{it was not imported}}
    // expected-note @below {{remove the module's 'memory.placed' attribute}}
    %a = memref.alloc() : memref<4xf32>
    memref.dealloc %a : memref<4xf32>
    return
  }
}

// -----

module attributes {devmem.memories = [{space = 1, base = 4096}], memory.base_taken} {
  func.func private @use(memref<16xf32, 1>)
  // expected-error @below {{an earlier run has put an arena at 'base'}}
  func.func @again() {
    %a = memref.alloc() : memref<16xf32, 1>
    call @use(%a) : (memref<16xf32, 1>) -> ()
    return
  }
}

// -----

func.func @copies(%a: memref<4xcomplex<f32>, strided<[2]>>, %b: memref<4xcomplex<f32>>,
                  %c: memref<*xf32>, %d: memref<*xf32>) {
  memref.copy %a, %b : memref<4xcomplex<f32>, strided<[2]>> to memref<4xcomplex<f32>>
  // expected-warning @below {{upstream lowers this copy to a call of memrefCopy}}
  memref.copy %c, %d : memref<*xf32> to memref<*xf32>
  return
}
