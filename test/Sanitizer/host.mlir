// Each kind of fault in host memory, beside a twin that differs by one run-time value.

// DEFINE: %{link} = %{cc} %t.ll %S/Inputs/cases.c -Wl,--wrap=main %{runtime} %{libomptarget} -o %t
// DEFINE: %{check} = %{to-llvm-ir} > %t.ll && %{link} && %t 0 1 2 3 4 5 6 7 8 9 10 | FileCheck %s
// RUN: devmem-opt %s --devmem-memref-pipeline="sanitize=true plan=false" | %{check}
// RUN: devmem-opt %s --devmem-openmp-pipeline="sanitize=true pool=none" | %{check}
// RUN: devmem-opt %s --devmem-openmp-pipeline=sanitize=true | %{check}

// AddressSanitizer stops at the store itself.
// RUN: %{link} -fsanitize=address
// RUN: env ASAN_OPTIONS=symbolize=0:detect_leaks=0 %t 0 8 | FileCheck %s --check-prefix=ASAN

// RUN: devmem-opt --devmem-openmp-pipeline < %s > %t.off
// RUN: not grep -i -e sanitize -e __devmem_site %t.off

// A store that no check on memrefs can see.
func.func private @poke(%base: index, %offset: index) {
  %address = arith.addi %base, %offset : index
  %integer = arith.index_cast %address : index to i64
  %pointer = llvm.inttoptr %integer : i64 to !llvm.ptr
  %value = arith.constant 7 : i8
  llvm.store %value, %pointer : i8, !llvm.ptr
  return
}

// CHECK-LABEL: case 0, correct
// CHECK-NEXT: passes
// CHECK-NEXT: case 0, faulty
// CHECK-NEXT: host.mlir:[[#@LINE+15]]:3: error: buffer overrun: something wrote byte 60 of a buffer of 60 bytes, allocated at {{.*}}host.mlir:[[#@LINE+9]]:8
// CHECK-NEXT: fails
// ASAN-LABEL: case 0, correct
// ASAN-NEXT: passes
// ASAN: AddressSanitizer: use-after-poison
// ASAN-NEXT: WRITE of size 1
// ASAN: fails
func.func private @overrun_of_a_slot(%extra: index) {
  %c59 = arith.constant 59 : index
  %a = memref.alloc() : memref<15xf32>
  %b = memref.alloc() : memref<15xf32>
  %base = memref.extract_aligned_pointer_as_index %a : memref<15xf32> -> index
  %offset = arith.addi %c59, %extra : index
  call @poke(%base, %offset) : (index, index) -> ()
  memref.dealloc %b : memref<15xf32>
  memref.dealloc %a : memref<15xf32>
  return
}

// CHECK-LABEL: case 1, correct
// CHECK-NEXT: passes
// CHECK-NEXT: case 1, faulty
// CHECK-NEXT: error: buffer underrun: something wrote byte -1 of a buffer of 24 bytes, allocated at {{.*}}host.mlir:[[#@LINE+6]]:8
// CHECK-NEXT: fails
func.func private @underrun_of_a_block(%extra: index) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = arith.addi %c2, %extra : index
  %a = memref.alloc(%n) {alignment = 4096} : memref<?xi64>
  %base = memref.extract_aligned_pointer_as_index %a : memref<?xi64> -> index
  %offset = arith.subi %c0, %extra : index
  call @poke(%base, %offset) : (index, index) -> ()
  memref.dealloc %a : memref<?xi64>
  return
}

// CHECK-LABEL: case 2, correct
// CHECK-NEXT: passes
// CHECK-NEXT: case 2, faulty
// CHECK-NEXT: host.mlir:[[#@LINE+7]]:8: error: out of bounds: index 4 in dimension 1 of size 4, in a buffer of 48 bytes, allocated at {{.*}}host.mlir:[[#@LINE+5]]:8
// CHECK-NEXT: fails
func.func private @index_within_the_buffer(%extra: index) {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %a = memref.alloc(%c3) : memref<?x4xf32>
  %column = arith.addi %c3, %extra : index
  %x = memref.load %a[%c1, %column] : memref<?x4xf32>
  memref.dealloc %a : memref<?x4xf32>
  return
}

// CHECK-LABEL: case 3, correct
// CHECK-NEXT: passes
// CHECK-NEXT: case 3, faulty
// CHECK-NEXT: error: out of bounds: index 8 in dimension 0 of size 8{{$}}
// CHECK-NEXT: fails
func.func private @affine_index_on_the_stack(%extra: index) {
  %zero = arith.constant 0.0 : f32
  %a = memref.alloca() : memref<8xf32>
  affine.for %i = 0 to 8 {
    affine.store %zero, %a[%i + symbol(%extra)] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: case 4, correct
// CHECK-NEXT: passes
// CHECK-NEXT: case 4, faulty
// CHECK-NEXT: error: out of bounds: this uses bytes 36 to 67 of a buffer of 64 bytes
// CHECK-NEXT: fails
func.func private @view_past_the_end(%extra: index) {
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc() : memref<16xf32>
  %start = arith.addi %c8, %extra : index
  %half = memref.subview %a[%start] [8] [1] : memref<16xf32> to memref<8xf32, strided<[1], offset: ?>>
  linalg.fill ins(%zero : f32) outs(%half : memref<8xf32, strided<[1], offset: ?>>)
  memref.dealloc %a : memref<16xf32>
  return
}

// CHECK-LABEL: case 5, correct
// CHECK-NEXT: passes
// CHECK-NEXT: case 5, faulty
// CHECK-NEXT: host.mlir:[[#@LINE+9]]:3: error: use after free: this uses a buffer of 64 bytes, allocated at {{.*}}host.mlir:[[#@LINE+3]]:8 and freed at {{.*}}host.mlir:[[#@LINE+5]]:5
// CHECK-NEXT: fails
func.func private @use_after_free(%fault: i1) {
  %a = memref.alloc() : memref<16xf32>
  scf.if %fault {
    memref.dealloc %a : memref<16xf32>
  }
  // Without a quarantine, this would have the address of %a.
  %b = memref.alloc() : memref<16xf32>
  memref.copy %a, %b : memref<16xf32> to memref<16xf32>
  scf.if %fault {
    memref.dealloc %b : memref<16xf32>
  } else {
    memref.dealloc %a : memref<16xf32>
    memref.dealloc %b : memref<16xf32>
  }
  return
}

// CHECK-LABEL: case 6, correct
// CHECK-NEXT: passes
// CHECK-NEXT: case 6, faulty
// CHECK-NEXT: host.mlir:[[#@LINE+7]]:3: error: double free: this frees a buffer of 64 bytes, allocated at {{.*}}host.mlir:[[#@LINE+3]]:8 and freed at {{.*}}host.mlir:[[#@LINE+5]]:5
// CHECK-NEXT: fails
func.func private @double_free(%fault: i1) {
  %a = memref.alloc() : memref<16xf32>
  scf.if %fault {
    memref.dealloc %a : memref<16xf32>
  }
  memref.dealloc %a : memref<16xf32>
  return
}

// CHECK-LABEL: case 7, correct
// CHECK-NEXT: passes
// CHECK-NEXT: case 7, faulty
// CHECK-NEXT: host.mlir:[[#@LINE+3]]:8: error: leak: 128 bytes in 2 buffers allocated here, and never freed
// CHECK-NEXT: fails
func.func @public_result() -> memref<16xf32> {
  %a = memref.alloc() : memref<16xf32>
  return %a : memref<16xf32>
}
func.func private @leak(%fault: i1) {
  affine.for %i = 0 to 2 {
    %a = func.call @public_result() : () -> memref<16xf32>
    scf.if %fault {
    } else {
      memref.dealloc %a : memref<16xf32>
    }
  }
  return
}

// CHECK-LABEL: case 8, correct
// CHECK-NEXT: passes
// CHECK-NEXT: case 8, faulty
// CHECK-NEXT: error: write after free: something wrote byte 5 of a buffer of 64 bytes, allocated at {{.*}}host.mlir:[[#@LINE+9]]:8 and freed at
// CHECK-NEXT: fails
// ASAN-LABEL: case 8, correct
// ASAN-NEXT: passes
// ASAN: AddressSanitizer: use-after-poison
// ASAN-NEXT: WRITE of size 1
// ASAN: fails
func.func private @write_after_free(%fault: i1) {
  %c5 = arith.constant 5 : index
  %a = memref.alloc() : memref<16xf32>
  %base = memref.extract_aligned_pointer_as_index %a : memref<16xf32> -> index
  scf.if %fault {
    memref.dealloc %a : memref<16xf32>
  }
  call @poke(%base, %c5) : (index, index) -> ()
  scf.if %fault {
  } else {
    memref.dealloc %a : memref<16xf32>
  }
  return
}

// CHECK-LABEL: case 9, correct
// CHECK-NEXT: passes
// CHECK-NEXT: case 9, faulty
// CHECK-NEXT: error: write after free: something wrote byte 5 of a buffer of 60 bytes
// CHECK-NEXT: fails
func.func private @write_to_a_dead_slot(%fault: i1) {
  %c5 = arith.constant 5 : index
  %a = memref.alloc() : memref<15xf32>
  %b = memref.alloc() : memref<16xf32>
  %dead = memref.extract_aligned_pointer_as_index %a : memref<15xf32> -> index
  %live = memref.extract_aligned_pointer_as_index %b : memref<16xf32> -> index
  memref.dealloc %a : memref<15xf32>
  %base = arith.select %fault, %dead, %live : index
  call @poke(%base, %c5) : (index, index) -> ()
  memref.dealloc %b : memref<16xf32>
  return
}

// CHECK-LABEL: case 10, correct
// CHECK-NEXT: passes
// CHECK-NEXT: case 10, faulty
// CHECK-NEXT: error: buffer overrun: something wrote byte 100 of a buffer of 100 bytes, allocated at {{.*}}host.mlir:[[#@LINE+7]]:8
// CHECK-NEXT: fails
func.func private @overrun_of_storage(%extra: index) {
  %host = arith.constant -1 : i32
  %c99 = arith.constant 99 : index
  %c100 = arith.constant 100 : index
  %pool = devmem.pool.create %host caching : !devmem.pool<host>
  %s = devmem.storage.alloc %pool, %c100 : !devmem.pool<host> -> !devmem.storage<host>
  %address = devmem.storage.address %s : !devmem.storage<host>
  %base = arith.index_cast %address : i64 to index
  %offset = arith.addi %c99, %extra : index
  call @poke(%base, %offset) : (index, index) -> ()
  devmem.storage.free %pool, %s : !devmem.pool<host>, !devmem.storage<host>
  devmem.pool.destroy %pool : !devmem.pool<host>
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
    func.call @overrun_of_a_slot(%extra) : (index) -> ()
    scf.yield
  }
  case 1 {
    func.call @underrun_of_a_block(%extra) : (index) -> ()
    scf.yield
  }
  case 2 {
    func.call @index_within_the_buffer(%extra) : (index) -> ()
    scf.yield
  }
  case 3 {
    func.call @affine_index_on_the_stack(%extra) : (index) -> ()
    scf.yield
  }
  case 4 {
    func.call @view_past_the_end(%extra) : (index) -> ()
    scf.yield
  }
  case 5 {
    func.call @use_after_free(%fault) : (i1) -> ()
    scf.yield
  }
  case 6 {
    func.call @double_free(%fault) : (i1) -> ()
    scf.yield
  }
  case 7 {
    func.call @leak(%fault) : (i1) -> ()
    scf.yield
  }
  case 8 {
    func.call @write_after_free(%fault) : (i1) -> ()
    scf.yield
  }
  case 9 {
    func.call @write_to_a_dead_slot(%fault) : (i1) -> ()
    scf.yield
  }
  case 10 {
    func.call @overrun_of_storage(%extra) : (index) -> ()
    scf.yield
  }
  default {
  }
  return
}
