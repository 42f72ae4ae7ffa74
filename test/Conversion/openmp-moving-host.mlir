// Starting the devices gives the host's number to device 0.

// RUN: %{cc} -shared -fPIC %S/Inputs/moving-host.c -o %t.libomptarget.so
// DEFINE: %{run} = devmem-run %s --shared-libs=%t.libomptarget.so

// One thread starts them, through the runtime or in lowered code, while others use the host.
// RUN: env OMP_NUM_THREADS=4 %{run} --entry=threads | FileCheck %s
// RUN: env OMP_NUM_THREADS=4 %{run} --entry=threads --pool=none --plan=false | FileCheck %s
// CHECK: 4 devices, {{[0-9]+}} blocks

// A call that fails frees its host memory by the new number.
// RUN: not %{run} --entry=fails | FileCheck %s --check-prefix=FREED
// FREED: 4 devices, 0 blocks

func.func @threads() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = arith.constant 500 : index
  %end = arith.constant 4000 : index
  %zero = arith.constant 0 : i32
  scf.parallel (%i) = (%c0) to (%end) step (%c1) {
    %p = devmem.target_allocmem %zero scope(host) : i32, i8
    %starts = arith.cmpi eq, %i, %start : index
    scf.if %starts {
      %remote = devmem.alloc %zero scope(device) : memref<i8>
      func.call @keep(%remote) : (memref<i8>) -> ()
      devmem.dealloc %zero scope(device) %remote : memref<i8>
    }
    devmem.target_memset %p on %zero scope(host) with %zero, %c0 : i32
    devmem.target_freemem %zero, %p scope(host) : i32, i64
  }
  return
}

func.func @keep(%buffer: memref<i8>) {
  return
}

func.func @fails() {
  %zero = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %p = devmem.target_allocmem %zero scope(host) : i32, i8
  devmem.target_memset %p on %zero scope(host) with %zero, %c0 : i32
  %count = devmem.device_count
  %none = arith.cmpi eq, %count, %zero : i32
  devmem.require %none, "there are devices"
  devmem.target_freemem %zero, %p scope(host) : i32, i64
  return
}
