// RUN: devmem-opt %s --devmem-cuda-pipeline --split-input-file --verify-diagnostics

// expected-error @below {{a gpu token cannot be passed between functions}}
func.func @token_argument(%token: !gpu.async.token) {
  gpu.wait [%token]
  return
}

// -----

func.func @carried_and_cast(%stream: !llvm.ptr, %c: i1) {
  %foreign = builtin.unrealized_conversion_cast %stream : !llvm.ptr to !gpu.async.token
  // expected-note @below {{a token leaves them here}}
  %t0 = gpu.wait async [%foreign]
  // expected-error @below {{a gpu token that a loop or branch passes on is supported only where}}
  %t1 = scf.if %c -> !gpu.async.token {
    scf.yield %t0 : !gpu.async.token
  } else {
    scf.yield %t0 : !gpu.async.token
  }
  gpu.wait [%t1]
  return
}

// -----

func.func @strided(%a: memref<4xf32>, %b: memref<4xf32, strided<[2]>>) {
  // expected-error @below {{needs memrefs that are known to be contiguous}}
  gpu.memcpy %b, %a : memref<4xf32, strided<[2]>>, memref<4xf32>
  return
}

// -----

func.func @wide(%a: memref<4xf64>, %x: f64) {
  // expected-error @below {{can fill only with 8, 16 or 32 bits, but got 'f64'}}
  gpu.memset %a, %x : memref<4xf64>, f64
  return
}

// -----

func.func @any_device(%device: i32, %a: memref<4xf32>, %x: f32) {
  // expected-error @below {{only if they all run on one device that is known at compile time}}
  gpu.set_default_device %device
  gpu.memset %a, %x : memref<4xf32>, f32
  return
}

// -----

memref.global @shared : memref<4xf32>

func.func @threads_share_a_global(%x: f32) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{the memory comes from here}}
  %global = memref.get_global @shared : memref<4xf32>
  scf.forall (%i) in (4) {
    // expected-error @below {{cannot be copied to the device, because other threads may be writing it too}}
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
        threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
      memref.store %x, %global[%i] : memref<4xf32>
      gpu.terminator
    }
  }
  return
}

// -----

func.func @native_count(%pool: !devmem.pool<device, native>) -> index {
  // expected-error @below {{asks for 'allocations', which CUDA's own pools do not report}}
  %count = devmem.pool.stat %pool, allocations : !devmem.pool<device, native>
  return %count : index
}
