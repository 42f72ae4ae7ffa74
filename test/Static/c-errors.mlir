// REQUIRES: mlir
// RUN: devmem-opt %s --split-input-file --verify-diagnostics --devmem-emitc-pipeline

// expected-error @below {{cannot be written as C: its signature has the type 'memref<4xf16>'}}
func.func @half(%x: memref<4xf16>) {
  return
}

// -----

func.func @vector(%x: memref<4xf32>, %i: index, %j: index) {
  // expected-error @below {{'vector.load' has the type 'vector<2xf32>'}}
  %v = vector.load %x[%i] : memref<4xf32>, vector<2xf32>
  vector.store %v, %x[%j] : memref<4xf32>, vector<2xf32>
  return
}

// -----

func.func @atomic(%x: memref<i32>, %v: i32) {
  // expected-error @below {{there is no C for 'memref.atomic_rmw'}}
  %old = memref.atomic_rmw addi %v, %x[] : (i32, memref<i32>) -> i32
  return
}

// -----

// expected-error @below {{the name 'f(); int g' is no identifier, or is reserved}}
func.func @"f(); int g"() {
  return
}

// -----

// expected-error @below {{the name 'v1' is no identifier, or is reserved}}
memref.global @v1 : memref<i32> = dense<0>

// -----

// expected-error @below {{its elements are not in the module}}
memref.global constant @weights : memref<4xf32> = dense_resource<__elided__>

// -----

func.func private @use(memref<?xf32>)
func.func @stack(%n: index) {
  // expected-error @below {{a buffer on the stack must have a static size}}
  %a = memref.alloca(%n) : memref<?xf32>
  call @use(%a) : (memref<?xf32>) -> ()
  return
}

// -----

func.func private @use(memref<4xf32>, memref<4xf32>) -> i1
func.func @carried(%first: memref<4xf32>) {
  cf.br ^loop(%first : memref<4xf32>)
^loop(%old: memref<4xf32>):
  // expected-error @below {{each iteration would need a stack buffer of its own}}
  %new = memref.alloca() : memref<4xf32>
  %again = call @use(%old, %new) : (memref<4xf32>, memref<4xf32>) -> i1
  cf.cond_br %again, ^loop(%new : memref<4xf32>), ^exit
^exit:
  return
}

// -----

// expected-error @below {{the results of 'recursive' cannot be passed in by its caller, because it is recursive}}
func.func @recursive() -> memref<4xf32> {
  %r = call @recursive() : () -> memref<4xf32>
  return %r : memref<4xf32>
}

// -----

func.func private @keep(%cell: memref<memref<i32>>, %a: memref<i32>) {
  memref.store %a, %cell[] : memref<memref<i32>>
  return
}
func.func private @poll() -> i1
func.func @kept() {
  %cell = memref.alloca() : memref<memref<i32>>
  cf.br ^loop
^loop:
  // expected-error @below {{each iteration would need a stack buffer of its own}}
  %new = memref.alloca() : memref<i32>
  call @keep(%cell, %new) : (memref<memref<i32>>, memref<i32>) -> ()
  %again = call @poll() : () -> i1
  cf.cond_br %again, ^loop, ^exit
^exit:
  return
}

// -----

// expected-error @below {{the C needs the name 'tanh' for a function of the library}}
func.func @tanh(%x: memref<4xf64>) {
  linalg.tanh ins(%x : memref<4xf64>) outs(%x : memref<4xf64>)
  return
}

// -----

// expected-error @below {{the C needs the name 'memcpy'}}
func.func @memcpy() {
  return
}

// -----

// expected-error @below {{the name 'SIZE_MAX' is no identifier, or is reserved}}
func.func @SIZE_MAX() {
  return
}

// -----

// expected-error @below {{only a private global may hold an infinity or a NaN}}
memref.global @mask : memref<f32> = dense<0xFF800000>

// -----

// expected-warning @below {{a hosted C compiler refuses a 'main' of this type}}
func.func @main() -> memref<4xf32> {
  %a = memref.alloc() : memref<4xf32>
  return %a : memref<4xf32>
}
