// RUN: devmem-opt %s --split-input-file --verify-diagnostics

func.func @f(%d: i32) {
  // expected-error@+1 {{needs a type of known size below 2^63 bytes, but got 'tensor<4xf32>'}}
  %p = devmem.target_allocmem %d : i32, tensor<4xf32>
  return
}

// -----

func.func @f(%d: i32) {
  // expected-error@+1 {{needs a type of known size}}
  %p = devmem.target_allocmem %d : i32, vector<[4]xf32>
  return
}

// -----

func.func @f(%d: i32) {
  // expected-error@+1 {{needs a type of known size}}
  %p = devmem.target_allocmem %d : i32, !llvm.struct<"self", (struct<"self">)>
  return
}

// -----

func.func @f(%d: i32) {
  // expected-error@+1 {{needs a type of known size}}
  %p = devmem.target_allocmem %d : i32, !llvm.array<4611686018427387904 x i16>
  return
}

// -----

func.func @f(%d: f32) {
  // expected-error@+1 {{expected builtin.integer, but found 'f32'}}
  %p = devmem.target_allocmem %d : f32, i8
  return
}

// -----

func.func @f(%d: i32) {
  // expected-error@+1 {{expected a scope: device, managed, pinned or host}}
  %b = devmem.alloc %d scope(shared) : memref<f32>
  return
}

// -----

func.func @f(%d: i32) {
  // expected-error@+1 {{alignment must be a power of two from 1 to 2^32, but is 48}}
  %b = devmem.alloc %d scope(device) alignment 48 : memref<f32>
  return
}

// -----

func.func @f(%d: i32) {
  // expected-error@+1 {{but is 0}}
  %b = devmem.alloc %d scope(device) alignment 0 : memref<f32>
  return
}

// -----

func.func @f(%p: !devmem.pool<device>, %n: index) {
  // expected-error@+1 {{but is 8589934592}}
  %s = devmem.storage.alloc %p, %n alignment 8589934592 : !devmem.pool<device> -> !devmem.storage<device>
  return
}

// -----

func.func @f(%d: i32) {
  // expected-error@+1 {{needs an identity layout}}
  %b = devmem.alloc %d scope(device) : memref<4xf32, strided<[2]>>
  return
}

// -----

func.func @f(%d: i32) {
  // expected-error@+1 {{needs 1 dynamic sizes for 'memref<?xf32>', but got 0}}
  %b = devmem.alloc %d scope(device) : memref<?xf32>
  return
}

// -----

func.func @f(%d: i32) {
  // expected-error@+1 {{overflows 2^63 - 1}}
  %b = devmem.alloc %d scope(device) : memref<2305843009213693952xf32>
  return
}

// -----

func.func @f(%d: i32, %p: !devmem.pool<host>, %b: memref<f32>) {
  // expected-error@+1 {{needs a pool of device scope, but got '!devmem.pool<host>'}}
  "devmem.dealloc"(%d, %p, %b) <{operandSegmentSizes = array<i32: 1, 1, 0, 1>, scope = #devmem.scope<device>}> : (i32, !devmem.pool<host>, memref<f32>) -> ()
  return
}

// -----

func.func @f(%p: !devmem.pool<host>, %s: !devmem.storage<device>) {
  // expected-error@+1 {{needs a pool of device scope}}
  devmem.storage.free %p, %s : !devmem.pool<host>, !devmem.storage<device>
  return
}

// -----

func.func @f(%p: !devmem.pool<host>, %n: index) {
  // expected-error@+1 {{needs a pool of pinned scope}}
  %s = devmem.storage.alloc %p, %n : !devmem.pool<host> -> !devmem.storage<pinned>
  return
}

// -----

func.func @f(%s: !devmem.storage<device>, %n: index) {
  // expected-error@+1 {{needs an identity layout}}
  %v = devmem.storage.view %s[%n] : !devmem.storage<device> -> memref<4xf32, strided<[1], offset: 4>>
  return
}

// -----

func.func @f(%d: i32) {
  // expected-error@+1 {{needs 'naive' or 'caching', or a native pool type}}
  %p = devmem.pool.create %d : !devmem.pool<device>
  return
}

// -----

func.func @f(%d: i32) {
  // expected-error@+1 {{cannot make a native pool caching}}
  %p = devmem.pool.default %d caching : !devmem.pool<device, native>
  return
}

// -----

func.func @f(%d: i32, %a: memref<4xf32>, %b: memref<5xf32>) {
  // expected-error@+1 {{needs one shape and element type}}
  devmem.copy %a on %d scope(host) to %b on %d scope(device) : memref<4xf32> to memref<5xf32>
  return
}

// -----

func.func @f(%d: i32, %a: memref<4xf32>, %b: memref<4xf32, strided<[2]>>) {
  // expected-error@+1 {{needs a contiguous memref}}
  devmem.copy %a on %d scope(host) to %b on %d scope(device) : memref<4xf32> to memref<4xf32, strided<[2]>>
  return
}

// -----

func.func @f(%d: i32, %b: memref<4x?xf32, strided<[?, 1]>>, %v: f32) {
  // expected-error@+1 {{needs a contiguous memref}}
  devmem.fill %b on %d scope(device) with %v : memref<4x?xf32, strided<[?, 1]>>
  return
}

// -----

func.func @f(%d: i32, %b: memref<4xf64>, %v: f64) {
  // expected-error@+1 {{needs 8, 16 or 32-bit integers or floats, but got 'f64'}}
  devmem.fill %b on %d scope(device) with %v : memref<4xf64>
  return
}

// -----

func.func @f(%n: index) {
  // expected-error@+1 {{whose value is non-negative}}
  %m = devmem.bound %n max -1
  return
}

// -----

// expected-error@+1 {{'devmem.scope' must be a #devmem.scope<...>}}
func.func private @f(memref<f32> {devmem.scope = "device"})

// -----

// expected-error@+1 {{'devmem.scope' marks a memref or a tensor, not 'i32'}}
func.func private @f() -> (i32 {devmem.scope = #devmem.scope<host>})

// -----

// expected-error@+1 {{unknown attribute "devmem.scopes"}}
func.func private @f(memref<f32> {devmem.scopes = #devmem.scope<host>})

// -----

// expected-error@+1 {{belongs on a function's argument or result}}
func.func private @f() attributes {devmem.scope = #devmem.scope<host>}

// -----

// expected-error@+1 {{'devmem.borrowed' belongs on a function's result}}
func.func private @f(memref<f32> {devmem.borrowed})

// -----

// expected-error@+1 {{'devmem.owned' belongs on a function's result}}
func.func private @f() -> memref<f32> attributes {devmem.owned}

// -----

// expected-error@+1 {{'devmem.borrowed' takes no value, but has false}}
func.func private @f() -> (memref<f32> {devmem.borrowed = false})

// -----

// expected-error@+1 {{'devmem.borrowed' marks a memref or a tensor, not 'i32'}}
func.func private @f() -> (i32 {devmem.borrowed})

// -----

// expected-error@+1 {{result 0 cannot be both 'devmem.borrowed' and 'devmem.owned'}}
func.func private @f() -> (memref<f32> {devmem.borrowed, devmem.owned})
