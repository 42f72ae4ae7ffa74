// A program's own hook gets each failure's location and fields.
// RUN: devmem-opt %s --convert-devmem-to-openmp | %{to-llvm-ir} > %t.ll
// RUN: %{cc} -rdynamic %t.ll %S/Inputs/call.c %S/Inputs/hook.c %{runtime} %{libomptarget} -o %t
// DEFINE: %{run} = env ASAN_OPTIONS=allocator_may_return_null=1:detect_leaks=0 %t

// RUN: %{run} raw -2 8 | FileCheck %s --check-prefix=MISSING -DN=-2
// RUN: %{run} raw 0x100000000 8 | FileCheck %s --check-prefix=MISSING -DN=4294967296
// RUN: env OMP_TARGET_OFFLOAD=disabled %t raw 1 8 | FileCheck %s --check-prefix=MISSING -DN=1
// RUN: %{run} raw 0 0x1000000000000000 | FileCheck %s --check-prefix=FULL -DN=0
// RUN: %{run} raw -1 0x1000000000000000 | FileCheck %s --check-prefix=FULL -DN=-1
func.func @raw(%device: i64, %bytes: i64) {
  // MISSING: failures.mlir:[[# @LINE + 2]]:8: missing {{.*}}: device [[N]] does not exist: OpenMP has {{[0-9]+}} devices
  // FULL: failures.mlir:[[# @LINE + 1]]:8: full device=[[N]] bytes=1152921504606846976 unlimited=0: out of memory
  %p = devmem.target_allocmem %device : i64, i8, %bytes : i64
  return
}

// Wide and unsigned operands are not cut to fit.
// RUN: %{run} wide 1 0 | FileCheck %s --check-prefix=WIDE
// RUN: %{run} wide 0 255 | FileCheck %s --check-prefix=MISSING-255
// WIDE: invalid {{.*}}: size overflows
// MISSING-255: device 255 does not exist
func.func @wide(%high: i64, %device: ui8) {
  %c64 = arith.constant 64 : i128
  %extended = arith.extui %high : i64 to i128
  %count = arith.shli %extended, %c64 : i128
  %p = devmem.target_allocmem %device : ui8, i16, %count : i128
  return
}

// RUN: %{run} past_the_host | FileCheck %s --check-prefix=POOL
func.func @past_the_host(%a: i64, %b: i64) {
  %one = arith.constant 1 : i32
  %count = devmem.device_count
  %device = arith.addi %count, %one : i32
  // POOL: failures.mlir:[[# @LINE + 1]]:11: missing
  %pool = devmem.pool.default %device caching : !devmem.pool<device>
  return
}

// RUN: %{run} limits 65536 0 | FileCheck %s --check-prefix=LIMIT
// RUN: %{run} limits 0 4096 | FileCheck %s --check-prefix=LARGEST
func.func @limits(%limit: index, %largest: index) {
  %device = arith.constant 0 : i32
  %pool = devmem.pool.create %device caching limit %limit max_allocation %largest : !devmem.pool<device>
  // LIMIT: failures.mlir:[[# @LINE + 2]]:8: full device=0 bytes=100000 {{.*}}=65536:
  // LARGEST: failures.mlir:[[# @LINE + 1]]:8: full device=0 bytes=100000 {{.*}}=4096:
  %b = devmem.alloc %device scope(device) from %pool : memref<100000xi8>
  return
}

// RUN: %{run} budget 129 | FileCheck %s --check-prefix=BUDGET
// BUDGET: <unknown location>: full device=-1 bytes=129 max-buffer-bytes=128: need 129
func.func @budget(%n: index, %unused: i64) {
  %m = devmem.bound %n max 128 limit "max-buffer-bytes" loc(unknown)
  return
}

// RUN: %{run} copy_null 0 8 | FileCheck %s --check-prefix=VENDOR
func.func @copy_null(%null: i64, %bytes: index) {
  %device = arith.constant 0 : i32
  // VENDOR: failures.mlir:[[# @LINE + 1]]:3: vendor {{.*}}: omp_target_memcpy returned -1 for 8 bytes
  devmem.target_memcpy %null on %device to %null on %device, %bytes
  return
}
