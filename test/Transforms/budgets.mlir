// RUN: devmem-opt %s --devmem-openmp-pipeline --split-input-file --verify-diagnostics -o %t
// RUN: not grep devmem.max_ %t

func.func private @use(memref<1024xi8>, memref<512xi8>)

// expected-error @below {{need 1536, but devmem.max_workspace_bytes is 1535; for the workspace of @over (host)}}
// expected-note @below {{'fit=SIZE'}}
func.func @over() attributes {devmem.max_workspace_bytes = 1535} {
  // expected-note @below {{1024 bytes from here are live at the peak}}
  %a = memref.alloc() : memref<1024xi8>
  // expected-note @below {{512 bytes from here are live at the peak}}
  %b = memref.alloc() : memref<512xi8>
  call @use(%a, %b) : (memref<1024xi8>, memref<512xi8>) -> ()
  %later = memref.alloc() : memref<64xi8>
  %zero = arith.constant 0 : i8
  linalg.fill ins(%zero : i8) outs(%later : memref<64xi8>)
  return
}

// -----

// An arena is not a buffer, and neither is a callee's.
func.func private @use(memref<1024xi8>, memref<512xi8>)
func.func private @callee() {
  %a = memref.alloc() : memref<1024xi8>
  %b = memref.alloc() : memref<512xi8>
  call @use(%a, %b) : (memref<1024xi8>, memref<512xi8>) -> ()
  return
}
func.func @exact() attributes {devmem.max_workspace_bytes = 1536, devmem.max_buffer_bytes = "1KiB"} {
  call @callee() : () -> ()
  call @callee() : () -> ()
  return
}

// -----

// A public callee keeps its memory, which still counts.
func.func private @use(memref<1024xi8>)
func.func @callee() {
  %a = memref.alloc() : memref<1024xi8>
  call @use(%a) : (memref<1024xi8>) -> ()
  return
}
// expected-error @below {{need 2048, but devmem.max_workspace_bytes is 2000}}
// expected-note @below {{'fit=SIZE'}}
func.func @caller() attributes {devmem.max_workspace_bytes = 2000} {
  // expected-note @below {{1024 bytes}}
  %a = memref.alloc() : memref<1024xi8>
  call @use(%a) : (memref<1024xi8>) -> ()
  // expected-note @below {{1024 bytes}}
  call @callee() : () -> ()
  call @use(%a) : (memref<1024xi8>) -> ()
  return
}

// -----

// Each memory has the limit to itself.
func.func private @use(memref<1024xi8>, memref<1024xi8>)
func.func @two_memories(%device: i32) attributes {devmem.max_workspace_bytes = 1024} {
  %a = devmem.alloc %device scope(managed) () : memref<1024xi8>
  %b = memref.alloc() : memref<1024xi8>
  call @use(%a, %b) : (memref<1024xi8>, memref<1024xi8>) -> ()
  return
}

// -----

func.func private @callee() -> memref<300xf32> {
  // expected-error @below {{need 1200, but devmem.max_buffer_bytes is 1024; for one buffer of @callee}}
  %a = memref.alloc() : memref<300xf32>
  return %a : memref<300xf32>
}
func.func @caller() -> memref<300xf32> attributes {devmem.max_buffer_bytes = "1 kib"} {
  %a = call @callee() : () -> memref<300xf32>
  return %a : memref<300xf32>
}

// -----

// expected-error @below {{'devmem.max_buffer_bytes' must be a number of bytes, such as 1048576 or "1MiB", but is -1}}
func.func @negative() attributes {devmem.max_buffer_bytes = -1} {
  return
}

// -----

// What escapes is held to the end, whether it is imported or not.
// expected-error @below {{need 1536, but devmem.max_workspace_bytes is 1500}}
// expected-note @below {{'fit=SIZE'}}
func.func @escaping(%cell: memref<memref<512xi8>>) attributes {devmem.max_workspace_bytes = 1500} {
  %host = arith.constant -1 : i32
  // expected-note @below {{512 bytes}}
  %a = devmem.alloc %host scope(host) : memref<512xi8>
  memref.store %a, %cell[] : memref<memref<512xi8>>
  // expected-note @below {{512 bytes}}
  %b = memref.alloc() : memref<512xi8>
  memref.store %b, %cell[] : memref<memref<512xi8>>
  // expected-note @below {{512 bytes}}
  %c = memref.alloc() : memref<512xi8>
  memref.store %c, %cell[] : memref<memref<512xi8>>
  return
}

// -----

// A buffer that a callee returns counts in its caller, until that frees it.
func.func private @use(memref<1024xi8>, memref<1024xi8>)
func.func @make() -> memref<1024xi8> attributes {devmem.max_workspace_bytes = 0} {
  %a = memref.alloc() : memref<1024xi8>
  return %a : memref<1024xi8>
}
func.func @one_at_a_time() attributes {devmem.max_workspace_bytes = 1024} {
  %a = call @make() : () -> memref<1024xi8>
  call @use(%a, %a) : (memref<1024xi8>, memref<1024xi8>) -> ()
  %b = call @make() : () -> memref<1024xi8>
  call @use(%b, %b) : (memref<1024xi8>, memref<1024xi8>) -> ()
  return
}
// expected-error @below {{need 2048, but devmem.max_workspace_bytes is 2047}}
// expected-note @below {{'fit=SIZE'}}
func.func @both() attributes {devmem.max_workspace_bytes = 2047} {
  // expected-note @below {{1024 bytes}}
  %a = call @make() : () -> memref<1024xi8>
  // expected-note @below {{1024 bytes}}
  %b = call @make() : () -> memref<1024xi8>
  call @use(%a, %b) : (memref<1024xi8>, memref<1024xi8>) -> ()
  return
}
