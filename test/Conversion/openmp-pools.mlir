// RUN: devmem-opt %s --convert-devmem-to-openmp | %{to-llvm-ir} > %t.ll
// RUN: %{cc} -O2 %t.ll %{print} %{runtime} %{libomptarget} -o %t
// RUN: %t | FileCheck %s --match-full-lines

func.func private @allocate_and_free(%pool: !devmem.pool<host>) {
  %device = arith.constant -1 : i32
  %c5 = arith.constant 5 : index
  %dirt = arith.constant 9 : i8
  %b = devmem.alloc %device scope(host) from %pool : memref<1024xi8>
  %old = memref.load %b[%c5] : memref<1024xi8>
  %used = devmem.pool.stat %pool, used : !devmem.pool<host>
  vector.print %old : i8
  vector.print %used : index
  devmem.fill %b on %device scope(host) with %dirt : memref<1024xi8>
  devmem.dealloc %device scope(host) from %pool %b : memref<1024xi8>
  return
}

func.func @main() -> i32 {
  %device = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %mebibyte = arith.constant 1048576 : index
  %pool = devmem.pool.create %device caching initial %mebibyte zero_fill : !devmem.pool<host>
  // CHECK: 1
  %initial = devmem.pool.stat %pool, reserved : !devmem.pool<host>
  %enough = arith.cmpi uge, %initial, %mebibyte : index
  vector.print %enough : i1

  // Reused memory is zeroed too, and takes no further vendor call.
  // CHECK-NEXT: 0
  // CHECK-NEXT: 1024
  // CHECK-NEXT: 0
  // CHECK-NEXT: 1024
  // CHECK-NEXT: 2
  // CHECK-NEXT: 1
  func.call @allocate_and_free(%pool) : (!devmem.pool<host>) -> ()
  func.call @allocate_and_free(%pool) : (!devmem.pool<host>) -> ()
  %allocations = devmem.pool.stat %pool, allocations : !devmem.pool<host>
  %vendor = devmem.pool.stat %pool, vendor_allocations : !devmem.pool<host>
  vector.print %allocations : index
  vector.print %vendor : index

  // CHECK-NEXT: 1024
  // CHECK-NEXT: 0
  %peak = devmem.pool.stat %pool, peak_used : !devmem.pool<host>
  devmem.pool.trim_to %pool, %c0 : !devmem.pool<host>
  devmem.pool.reset_peaks %pool : !devmem.pool<host>
  %reset = devmem.pool.stat %pool, peak_reserved : !devmem.pool<host>
  vector.print %peak : index
  vector.print %reset : index
  devmem.pool.destroy %pool : !devmem.pool<host>

  // A threshold of 0 keeps nothing, and freeing wrapped storage does nothing.
  // CHECK-NEXT: 0
  %eager = devmem.pool.create %device release_threshold %c0 : !devmem.pool<device, native>
  %s = devmem.storage.alloc %eager, %mebibyte : !devmem.pool<device, native> -> !devmem.storage<device>
  %address = devmem.storage.address %s : !devmem.storage<device>
  %borrowed = devmem.storage.wrap %address, %mebibyte : !devmem.storage<device>
  devmem.storage.free %eager, %borrowed : !devmem.pool<device, native>, !devmem.storage<device>
  devmem.storage.free %eager, %s : !devmem.pool<device, native>, !devmem.storage<device>
  %kept = devmem.pool.stat %eager, reserved : !devmem.pool<device, native>
  vector.print %kept : index
  devmem.pool.destroy %eager : !devmem.pool<device, native>
  return %device : i32
}
