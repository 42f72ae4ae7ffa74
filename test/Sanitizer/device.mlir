// Faults in device memory, which the host reaches only by copies and fills.

// DEFINE: %{libraries} = %{libomptarget}
// DEFINE: %{check} = %{to-llvm-ir} > %t.ll && \
// DEFINE:   %{cc} %t.ll %S/Inputs/cases.c -Wl,--wrap=main %{runtime} %{libraries} -o %t && \
// DEFINE:   env LD_LIBRARY_PATH=%{build}/test/fake-cuda %t 0 1 2 3 4 | FileCheck %s
// RUN: devmem-opt %s --devmem-openmp-pipeline=sanitize=true | %{check}
// REDEFINE: %{libraries} = %{build}/test/fake-cuda/libcuda.so.1
// RUN: devmem-opt %s --devmem-cuda-pipeline=sanitize=true | %{check}
// RUN: devmem-opt %s --devmem-cuda-pipeline="sanitize=true pool=none" | %{check}

func.func private @poke(%base: index, %offset: index) {
  %device = arith.constant 0 : i32
  %c1 = arith.constant 1 : index
  %address = arith.addi %base, %offset : index
  %integer = arith.index_cast %address : index to i64
  %value = arith.constant 7 : i8
  devmem.target_memset %integer on %device with %value, %c1 : i8
  return
}

// CHECK-LABEL: case 0, correct
// CHECK-NEXT: passes
// CHECK-NEXT: case 0, faulty
// CHECK-NEXT: error: buffer overrun: something wrote byte 60 of a buffer of 60 bytes in device memory on {{.*}} device 0, allocated at {{.*}}device.mlir:[[#@LINE+5]]:8
// CHECK-NEXT: fails
func.func private @overrun(%extra: index) {
  %device = arith.constant 0 : i32
  %edge = arith.constant 59 : index
  %a = devmem.alloc %device scope(device) : memref<15xf32>
  %b = devmem.alloc %device scope(device) : memref<15xf32>
  %base = memref.extract_aligned_pointer_as_index %a : memref<15xf32> -> index
  %offset = arith.addi %edge, %extra : index
  call @poke(%base, %offset) : (index, index) -> ()
  devmem.dealloc %device scope(device) %b : memref<15xf32>
  devmem.dealloc %device scope(device) %a : memref<15xf32>
  return
}

// CHECK-LABEL: case 1, correct
// CHECK-NEXT: passes
// CHECK-NEXT: case 1, faulty
// CHECK-NEXT: error: buffer underrun: something wrote byte -1 of a buffer of 60 bytes in managed memory on {{.*}} device 0, allocated at {{.*}}device.mlir:[[#@LINE+5]]:8
// CHECK-NEXT: fails
func.func private @underrun(%extra: index) {
  %device = arith.constant 0 : i32
  %edge = arith.constant 0 : index
  %a = devmem.alloc %device scope(managed) : memref<15xf32>
  %b = devmem.alloc %device scope(managed) : memref<15xf32>
  %base = memref.extract_aligned_pointer_as_index %a : memref<15xf32> -> index
  %offset = arith.subi %edge, %extra : index
  call @poke(%base, %offset) : (index, index) -> ()
  devmem.dealloc %device scope(managed) %b : memref<15xf32>
  devmem.dealloc %device scope(managed) %a : memref<15xf32>
  return
}

// CHECK-LABEL: case 2, correct
// CHECK-NEXT: passes
// CHECK-NEXT: case 2, faulty
// CHECK-NEXT: error: write after free: something wrote byte 5 of a buffer of 64 bytes in device memory
// CHECK-NEXT: fails
func.func private @write_after_free(%fault: i1) {
  %device = arith.constant 0 : i32
  %c5 = arith.constant 5 : index
  %a = devmem.alloc %device scope(device) : memref<16xf32>
  %base = memref.extract_aligned_pointer_as_index %a : memref<16xf32> -> index
  scf.if %fault {
    devmem.dealloc %device scope(device) %a : memref<16xf32>
  }
  call @poke(%base, %c5) : (index, index) -> ()
  scf.if %fault {
  } else {
    devmem.dealloc %device scope(device) %a : memref<16xf32>
  }
  return
}

// CHECK-LABEL: case 3, correct
// CHECK-NEXT: passes
// CHECK-NEXT: case 3, faulty
// CHECK-NEXT: error: use after free: this uses a buffer of 64 bytes in pinned memory
// CHECK-NEXT: fails
func.func private @fill_after_free(%fault: i1) {
  %device = arith.constant 0 : i32
  %one = arith.constant 1.0 : f32
  %stream = devmem.stream.create %device
  %a = devmem.alloc %device scope(pinned) stream(%stream) : memref<16xf32>
  scf.if %fault {
    devmem.dealloc %device scope(pinned) stream(%stream) %a : memref<16xf32>
  }
  devmem.fill %a on %device scope(pinned) with %one stream(%stream) : memref<16xf32>
  scf.if %fault {
  } else {
    devmem.dealloc %device scope(pinned) stream(%stream) %a : memref<16xf32>
  }
  devmem.stream.destroy %stream
  return
}

// CHECK-LABEL: case 4, correct
// CHECK-NEXT: passes
// CHECK-NEXT: case 4, faulty
// CHECK-NEXT: device.mlir:[[#@LINE+6]]:8: error: leak: 100 bytes in 1 buffer allocated here, and never freed
// CHECK-NEXT: fails
func.func private @leak(%fault: i1) {
  %device = arith.constant 0 : i32
  %c100 = arith.constant 100 : index
  %pool = devmem.pool.default %device caching : !devmem.pool<device>
  %s = devmem.storage.alloc %pool, %c100 : !devmem.pool<device> -> !devmem.storage<device>
  scf.if %fault {
  } else {
    devmem.storage.free %pool, %s : !devmem.pool<device>, !devmem.storage<device>
  }
  return
}

func.func private @getCase() -> i32
func.func private @getFault() -> i32

func.func @main() {
  %number = call @getCase() : () -> i32
  %flag = call @getFault() : () -> i32
  %case = arith.index_cast %number : i32 to index
  %extra = arith.index_cast %flag : i32 to index
  %fault = arith.trunci %flag : i32 to i1
  scf.index_switch %case
  case 0 {
    func.call @overrun(%extra) : (index) -> ()
    scf.yield
  }
  case 1 {
    func.call @underrun(%extra) : (index) -> ()
    scf.yield
  }
  case 2 {
    func.call @write_after_free(%fault) : (i1) -> ()
    scf.yield
  }
  case 3 {
    func.call @fill_after_free(%fault) : (i1) -> ()
    scf.yield
  }
  case 4 {
    func.call @leak(%fault) : (i1) -> ()
    scf.yield
  }
  default {
  }
  return
}
