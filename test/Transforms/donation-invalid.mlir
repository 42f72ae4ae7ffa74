// RUN: devmem-opt %s --split-input-file --verify-diagnostics --devmem-donate

// expected-error @below {{'devmem.donated_to' on argument 0 names result 1, but the function has 1 result}}
func.func private @f(memref<4xf32> {devmem.donated_to = 1 : i64}) -> memref<4xf32>

// -----
// expected-error @below {{'tf.aliasing_output' on argument 0 names result -1, but the function has 0 results}}
func.func private @f(tensor<4xf32> {tf.aliasing_output = -1 : i32})

// -----
// expected-error @below {{must be the index of a result, as an i64, but is unit}}
func.func private @f(memref<4xf32> {devmem.donated_to}) -> memref<4xf32>

// -----
// expected-error @below {{needs equal types, but the argument is 'memref<4xf32>' and result 0 is 'memref<?xf32>'}}
func.func private @f(memref<4xf32> {devmem.donated_to = 0 : i64}) -> memref<?xf32>

// -----
// expected-error @below {{bufferize with function-boundary-type-conversion=identity-layout-map}}
func.func private @f(memref<4xf32, strided<[?], offset: ?>> {devmem.donated_to = 0 : i64}) -> memref<4xf32>

// -----
// expected-error @below {{marks a ranked memref or tensor, not 'f32'}}
func.func private @f(f32 {devmem.donated_to = 0 : i64}) -> f32

// -----
// expected-error @below {{on argument 1 names result 0, to which argument 0 is donated too}}
func.func private @f(memref<f32> {tf.aliasing_output = 0 : i32}, memref<f32> {devmem.donated_to = 0 : i64}) -> memref<f32>

// -----
// expected-error @below {{disagrees with its 'tf.aliasing_output'}}
func.func private @f(memref<f32> {tf.aliasing_output = 0 : i32, devmem.donated_to = 1 : i64}) -> (memref<f32>, memref<f32>)

// -----
// expected-error @below {{names result 0, which is marked 'devmem.owned'}}
func.func private @f(memref<f32> {devmem.donated_to = 0 : i64}) -> (memref<f32> {devmem.owned})

// -----
// expected-error @below {{names result 0, whose 'devmem.scope' is not the argument's}}
func.func private @f(memref<f32> {devmem.donated_to = 0 : i64}) -> (memref<f32> {devmem.scope = #devmem.scope<device>})

// -----
// expected-error @below {{'devmem.donated_to' belongs on a function's argument}}
func.func private @f(memref<f32>) -> (memref<f32> {devmem.donated_to = 0 : i64})

// -----
// expected-error @below {{'devmem.donated_to' belongs on a function's argument}}
%m = memref.alloc() {devmem.donated_to = 0 : i64} : memref<f32>

// -----
func.func @f(%x: memref<f32> {devmem.donated_to = 0 : i64}) -> memref<f32> {
  %new = memref.alloc() : memref<f32>
  // expected-error @below {{this frees a donated argument, which the caller still owns}}
  memref.dealloc %x : memref<f32>
  return %new : memref<f32>
}

// -----
func.func @f(%x: memref<f32> {devmem.donated_to = 0 : i64}, %y: memref<f32>)
    -> (memref<f32>, memref<f32> {devmem.borrowed}) {
  // expected-error @below {{result 1 of 'f' must be copied for a donation, but it is borrowed}}
  return %y, %x : memref<f32>, memref<f32>
}

// -----
func.func @f(%x: memref<f32> {devmem.donated_to = 0 : i64}) -> memref<f32> {
  %none = ub.poison : memref<f32>
  // expected-error @below {{but it may be poison}}
  return %none : memref<f32>
}

// -----
func.func private @f(memref<f32> {devmem.donated_to = 0 : i64}, memref<f32>) -> memref<f32>
func.func @caller(%x: memref<f32>, %y: memref<f32>) {
  %0 = call @f(%x, %y) : (memref<f32>, memref<f32>) -> memref<f32>
  // expected-error @below {{argument 0 is donated, but overlaps argument 1}}
  %1 = call @f(%x, %0) : (memref<f32>, memref<f32>) -> memref<f32>
  return
}

// -----
memref.global "private" constant @one : memref<f32> = dense<1.0>
func.func private @f(memref<f32> {devmem.donated_to = 0 : i64}) -> memref<f32>
func.func @caller() {
  %one = memref.get_global @one : memref<f32>
  // expected-error @below {{argument 0 is donated, but is a constant}}
  %0 = call @f(%one) : (memref<f32>) -> memref<f32>
  return
}
