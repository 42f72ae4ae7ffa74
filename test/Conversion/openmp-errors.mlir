// RUN: %{respell} %s | devmem-opt --split-input-file --verify-diagnostics --convert-devmem-to-openmp

func.func @raw(%device: i32, %p: i64, %pattern: i32) {
  %negative = arith.constant -1 : i8
  %huge = arith.constant 0x2000000000000000 : index
  %far = arith.constant 0x100000000 : i64
  // expected-error@+1 {{size -1 is negative}}
  %0 = devmem.target_allocmem %device : i32, f32, %negative : i8
  %1 = devmem.target_allocmem %device may_fail : i32, f32, %negative : i8
  // expected-error@+1 {{device 4294967296 does not exist}}
  %2 = devmem.target_allocmem %far : i64, f32
  // expected-error@+1 {{size overflows 2^63 - 1}}
  devmem.target_memset %p on %device with %pattern, %huge : i32
  return
}

// -----

func.func @device_code(%device: i32) {
  // expected-note@+1 {{the device code begins here}}
  omp.target {
    // expected-error@+1 {{runs only on the host, but is in device code}}
    %count = devmem.device_count
    omp.terminator
  }
  return
}

// -----

module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32>} {
  // expected-error@+1 {{needs a 64-bit index type, not one of 32 bits}}
  %count = devmem.device_count
}

// -----

// expected-note@+1 {{rename this}}
memref.global @abort : memref<i32>

func.func @taken_name(%ok: i1) {
  // expected-error@+2 {{needs the symbol 'abort', but that name is taken}}
  // expected-error@+1 {{failed to legalize}}
  devmem.require %ok, "no"
  return
}
