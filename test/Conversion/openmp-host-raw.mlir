// Raw host memory comes from omp_target_alloc, and starts no device. The host's
// number moves when one is started later, and the memory is still freed.

// RUN: devmem-opt %s --convert-devmem-to-openmp | %{to-llvm-ir} > %t.ll
// RUN: %{cc} %t.ll %{print} %{libomptarget} -o %t
// RUN: env ASAN_OPTIONS=detect_leaks=0 %t | FileCheck %s --check-prefixes=CHECK,DEVICES
// RUN: %if libgomp %{ %{cc} %t.ll %{print} %{libgomp} -o %t && %t | FileCheck %s %}
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --check-prefixes=CHECK,DEVICES
// RUN: devmem-run %s --pool=none --sanitize | FileCheck %s --check-prefixes=CHECK,DEVICES

// libomptarget cannot start in mlir-runner unless offloading is disabled.
// RUN: %if own-openmp %{ devmem-opt %s --convert-devmem-to-openmp \
// RUN:   | mlir-opt --convert-to-llvm --reconcile-unrealized-casts \
// RUN:   | env OMP_TARGET_OFFLOAD=disabled mlir-runner --entry-point-result=i32 \
// RUN:   --shared-libs=%{mlir-lib}/libmlir_c_runner_utils.so,%{llvm-lib}/libomp.so,%{llvm-lib}/libomptarget.so \
// RUN:   | FileCheck %s %}

func.func private @omp_get_num_devices() -> i32

func.func @use(%device: i32) {
  %c3 = arith.constant 3 : index
  %seven = arith.constant 7 : i8
  %stream = devmem.stream.create %device
  %p = devmem.target_allocmem %device may_fail : i32, i8, %c3 : index
  %q = devmem.target_allocmem %device scope(pinned) : i32, i8, %c3 : index
  devmem.target_memset %p on %device with %seven, %c3 stream(%stream) : i8
  devmem.stream.synchronize %stream
  devmem.target_memcpy %p on %device to %q on %device scope(pinned), %c3
  %pointer = llvm.inttoptr %q : i64 to !llvm.ptr
  %third = llvm.getelementptr %pointer[2] : (!llvm.ptr) -> !llvm.ptr, i8
  %value = llvm.load %third : !llvm.ptr -> i8
  vector.print %value : i8
  devmem.target_freemem %device, %p : i32, i64
  devmem.target_freemem %device, %q scope(pinned) : i32, i64
  devmem.stream.destroy %stream
  return
}

func.func @main() -> i32 {
  %minusOne = arith.constant -1 : i32
  %zero = arith.constant 0 : i32
  %host = devmem.host_device
  %early = devmem.target_allocmem %host : i32, i64
  %buffer = devmem.alloc %zero scope(host) : memref<9xi32>
  devmem.fill %buffer on %zero scope(host) with %zero : memref<9xi32>
  // CHECK: {{^7$}}
  // CHECK-NEXT: {{^0$}}
  call @use(%minusOne) : (i32) -> ()
  %before = call @omp_get_num_devices() : () -> i32
  vector.print %before : i32

  // CHECK-NEXT: {{^7$}}
  // DEVICES-NEXT: {{^[1-9][0-9]*$}}
  call @use(%zero) : (i32) -> ()
  %after = call @omp_get_num_devices() : () -> i32
  vector.print %after : i32

  // CHECK: {{^7$}}
  call @use(%minusOne) : (i32) -> ()
  devmem.target_freemem %host, %early : i32, i64
  devmem.dealloc %zero scope(host) %buffer : memref<9xi32>
  return %zero : i32
}
