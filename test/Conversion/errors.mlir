// What must fail whenever it runs is an error in every conversion.
// RUN: devmem-opt %s --split-input-file --verify-diagnostics --convert-devmem-to-openmp
// RUN: devmem-opt %s --split-input-file --verify-diagnostics --convert-devmem-to-memref

func.func @f(%pool: !devmem.pool<device>) {
  %c8 = arith.constant 8 : index
  %c20 = arith.constant 20 : index
  // expected-note@+1 {{the storage is made here}}
  %s = devmem.storage.alloc %pool, %c20 : !devmem.pool<device> -> !devmem.storage<device>
  %fits = devmem.storage.view %s[%c8] : !devmem.storage<device> -> memref<3xf32>
  // expected-error@+1 {{view of 16 bytes at offset 8 does not fit in storage of 20 bytes}}
  %v = devmem.storage.view %s[%c8] : !devmem.storage<device> -> memref<4xf32>
  return
}

// -----

func.func @f(%d: i32) {
  // expected-error@+1 {{is 'inferred', so it has no free yet; run --devmem-place}}
  %b = devmem.alloc %d scope(device) inferred : memref<f32>
  return
}

// -----

func.func @f(%d: i32, %n: index) {
  %c = arith.constant -3 : index
  // expected-error@+1 {{size -3 is negative}}
  %b = devmem.alloc %d scope(device) (%n, %c) : memref<?x?xf32>
  return
}

// -----

func.func @f(%d: i32) {
  %c = arith.constant 2305843009213693952 : index
  // expected-error@+1 {{size overflows 2^63 - 1}}
  %b = devmem.alloc %d scope(device) (%c) : memref<?xf32>
  return
}

// -----

func.func @f() {
  %c = arith.constant 2147483648 : index
  // expected-error@+1 {{size overflows 2^63 - 1}}
  %n = devmem.size %c, %c scale 2
  return
}

// -----

func.func @f() {
  %c = arith.constant -2 : i32
  %host = devmem.alloc %c scope(host) : memref<f32>
  // expected-error@+1 {{device -2 does not exist}}
  %b = devmem.alloc %c scope(device) : memref<f32>
  return
}

// -----

func.func @f(%d: i32) {
  %c = arith.constant -1 : index
  // expected-error@+1 {{size -1 is negative}}
  %p = devmem.pool.create %d caching limit %c : !devmem.pool<device>
  return
}

// -----

func.func @f(%s: !devmem.storage<device>) {
  %c = arith.constant -4 : index
  // expected-error@+1 {{offset -4 is negative}}
  %v = devmem.storage.view %s[%c] : !devmem.storage<device> -> memref<f32>
  return
}

// -----

func.func @f(%p: !devmem.pool<device>, %n: index) {
  %c = arith.constant 2 : index
  %s = devmem.storage.alloc %p, %n : !devmem.pool<device> -> !devmem.storage<device>
  // expected-error@+1 {{offset 2 is not a multiple of the element's alignment, 4}}
  %v = devmem.storage.view %s[%c] : !devmem.storage<device> -> memref<f32>
  return
}

// -----

func.func @f() {
  %c = arith.constant 129 : index
  // expected-error@+1 {{need 129, but max-buffer-bytes is 128; in @f}}
  %n = devmem.bound %c max 128 limit "max-buffer-bytes" detail "in @f"
  return
}

// -----

func.func @f() {
  %c = arith.constant false
  // expected-error@+1 {{always fails: too small}}
  devmem.require %c, "too small"
  return
}
