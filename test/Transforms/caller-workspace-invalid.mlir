// RUN: devmem-opt %s --split-input-file --verify-diagnostics --devmem-memref-pipeline

// expected-error @below {{'again' cannot take its workspace from its caller, because it is recursive}}
func.func @again() attributes {devmem.caller_workspace} {
  call @again() : () -> ()
  return
}

// -----

// expected-error @below {{result 0 of 'filter' cannot be passed in by its caller, because its shape does not follow from the arguments}}
func.func @filter(%count: memref<index>) -> memref<?xf32> attributes {devmem.caller_workspace} {
  %n = memref.load %count[] : memref<index>
  %result = memref.alloc(%n) : memref<?xf32>
  return %result : memref<?xf32>
}

// -----

func.func private @use(memref<?xf32>)
func.func @late(%count: memref<index>) attributes {devmem.caller_workspace} {
  %n = memref.load %count[] : memref<index>
  // expected-warning @below {{'late' takes a workspace, but still allocates this}}
  %scratch = memref.alloc(%n) : memref<?xf32>
  call @use(%scratch) : (memref<?xf32>) -> ()
  return
}

// -----

// expected-error @below {{result 0 of 'same' cannot be passed in by its caller, because it would have to be copied, and may be on a device}}
func.func @same(%x: memref<4xf32> {devmem.scope = #devmem.scope<device>})
    -> (memref<4xf32> {devmem.scope = #devmem.scope<device>}) attributes {devmem.caller_workspace} {
  return %x : memref<4xf32>
}
