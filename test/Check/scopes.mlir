// RUN: devmem-opt %s --devmem-check --verify-diagnostics -o /dev/null

// Who may touch what.

!m = memref<8xf32>
module attributes {gpu.container_module} {

gpu.module @kernels {
  gpu.func @read(%a: !m, %unused: !m) kernel {
    %i = gpu.thread_id x
    %x = memref.load %a[%i] : !m // expected-note {{accessed here}}
    gpu.return
  }
}

func.func @host_reads_device(%d: i32, %i: index) -> f32 {
  %a = devmem.alloc %d scope(device) : !m // expected-note {{allocated here}}
  // expected-error @below {{host access to device memory: copy it to the host, or make it managed}}
  %x = memref.load %a[%i] : !m
  return %x : f32
}

func.func @host_reads_its_own(%d: i32, %i: index, %unknown: !m) {
  %host = arith.constant -1 : i32
  %a = devmem.alloc %d scope(managed) : !m
  %b = devmem.alloc %host scope(device) : !m
  %c = gpu.alloc host_shared () : !m
  %w = memref.load %a[%i] : !m
  %x = memref.load %b[%i] : !m
  %y = memref.load %c[%i] : !m
  %z = memref.load %unknown[%i] : !m
  return
}

func.func private @copy(%from: !m, %to: !m) {
  memref.copy %from, %to : !m to !m // expected-note {{accessed here}}
  return
}

// expected-note @below {{the memory comes from here}}
func.func @marked(%a: !m {devmem.scope = #devmem.scope<device>}, %b: !m) {
  gpu.memcpy %b, %a : !m, !m
  call @copy(%a, %b) : (!m, !m) -> () // expected-error {{host access to device memory}}
  return
}

// A later pass may make a kernel of it.
func.func @parallel_work(%x: f32) {
  %a = gpu.alloc () : !m // expected-note {{allocated here}}
  // expected-warning @below {{possible host access to device memory}}
  linalg.fill ins(%x : f32) outs(%a : !m)
  return
}

func.func @mapped_loop(%x: f32) {
  %a = gpu.alloc () : !m
  scf.forall (%i) in (8) {
    memref.store %x, %a[%i] : !m
  } {mapping = [#gpu.thread<x>]}
  return
}

func.func @inline_kernel(%d: i32, %n: index) {
  %plain = devmem.alloc %d scope(host) : !m // expected-note {{allocated here}}
  %pinned = devmem.alloc %d scope(pinned) : !m
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
      threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %x = memref.load %pinned[%tx] : !m
    // expected-error @below {{kernel access to plain host memory: copy it to the device, or make it managed or pinned}}
    memref.store %x, %plain[%tx] : !m
    gpu.terminator
  }
  return
}

func.func @outlined_kernel(%n: index) {
  %a = memref.alloc() : !m // expected-note {{allocated here}}
  // expected-error @below {{kernel access to plain host memory}}
  gpu.launch_func @kernels::@read blocks in (%n, %n, %n) threads in (%n, %n, %n)
      args(%a : !m, %a : !m)
  return
}

func.func @registered(%n: index) {
  %a = memref.alloc() : !m
  %untouched = memref.alloc() : !m
  %any = memref.cast %a : !m to memref<*xf32>
  gpu.host_register %any : memref<*xf32>
  gpu.launch_func @kernels::@read blocks in (%n, %n, %n) threads in (%n, %n, %n)
      args(%a : !m, %untouched : !m)
  return
}

}
