// No pass touches the buffers of device code, or those in a memory space that it cannot allocate in.
// RUN: devmem-opt %s | grep -v module > %t.in
// RUN: devmem-opt %s --devmem-memref-pipeline='reorder=true caller-workspace=true' | grep -v module | diff %t.in -
// RUN: devmem-opt %s --devmem-cuda-pipeline | grep -v module | diff %t.in -
// RUN: devmem-opt %s --devmem-openmp-pipeline --remarks-filter-missed=devmem -o %t.out 2>&1 | FileCheck %s
// RUN: grep -v module %t.out | diff %t.in -
// RUN: devmem-opt %s --devmem-openmp-pipeline=sanitize=true | not grep -e memref.dealloc -e devmemSanitizer

!tile = memref<64xi32, #spirv.storage_class<Workgroup>>
func.func private @spirv(%v: i32, %out: !tile) {
  // CHECK-DAG: not-ours.mlir:[[@LINE+1]]:8: remark: {{.*}}its memory space is not one of LLVM's
  %a = memref.alloc() : !tile
  %b = memref.alloc() : !tile
  linalg.fill ins(%v : i32) outs(%a : !tile)
  memref.copy %a, %b : !tile to !tile
  linalg.add ins(%b, %b : !tile, !tile) outs(%out : !tile)
  linalg.fill ins(%v : i32) outs(%a : !tile)
  return
}

func.func private @named_space(%v: i32, %i: index) {
  // CHECK-DAG: not-ours.mlir:[[@LINE+1]]:8: remark: {{.*}}its memory space is not one of LLVM's
  %a = memref.alloc() : memref<4xi32, "L2">
  memref.store %v, %a[%i] : memref<4xi32, "L2">
  return
}

// Between the barriers, one thread writes %b while another reads %a.
!shared = memref<1024xf32, 3>
func.func @threads(%data: memref<1024xf32>, %other: index) {
  // CHECK-DAG: not-ours.mlir:[[@LINE+1]]:8: remark: {{.*}}it is allocated in device code
  %a = memref.alloc() : !shared
  %b = memref.alloc() : !shared
  %thread = gpu.thread_id x
  %v = memref.load %data[%thread] : memref<1024xf32>
  memref.store %v, %a[%thread] : !shared
  gpu.barrier
  %w = memref.load %a[%other] : !shared
  memref.store %w, %b[%thread] : !shared
  gpu.barrier
  call @called_by_threads(%b) : (!shared) -> ()
  return
}

func.func private @called_by_threads(%out: !shared) {
  // CHECK-DAG: not-ours.mlir:[[@LINE+1]]:11: remark: {{.*}}it is allocated in device code
  %copy = memref.alloc() : !shared
  memref.copy %out, %copy : !shared to !shared
  linalg.exp ins(%copy : !shared) outs(%out : !shared)
  return
}

func.func private @synchronize() {
  nvvm.barrier
  return
}

func.func @calls_a_barrier(%v: f32, %i: index) {
  // CHECK-DAG: not-ours.mlir:[[@LINE+1]]:8: remark: {{.*}}it is allocated in device code
  %a = memref.alloc() : !shared
  memref.store %v, %a[%i] : !shared
  call @synchronize() : () -> ()
  return
}

func.func private @given_dynamic_shared_memory(%base: memref<0xi8, 3>, %i: index) -> i32 {
  %c0 = arith.constant 0 : index
  %tile = memref.view %base[%c0][] : memref<0xi8, 3> to memref<16xi32, 3>
  %v = memref.load %tile[%i] : memref<16xi32, 3>
  gpu.barrier
  return %v : i32
}

// The launch gives this global its size.
memref.global "private" @dynamic : memref<0xi8, 3>
func.func private @dynamic_shared_memory(%v: i32, %i: index) {
  %c64 = arith.constant 64 : index
  %base = memref.get_global @dynamic : memref<0xi8, 3>
  %byte = memref.load %base[%c64] : memref<0xi8, 3>
  %bytes = memref.reinterpret_cast %base to offset: [0], sizes: [256], strides: [1] : memref<0xi8, 3> to memref<256xi8, 3>
  %tile = memref.view %base[%c64][] : memref<0xi8, 3> to memref<16xi32, 3>
  memref.store %v, %tile[%i] : memref<16xi32, 3>
  gpu.barrier
  return
}

func.func private @cast_dynamic_shared_memory(%v: i32, %i: index) {
  %c64 = arith.constant 64 : index
  %base = memref.get_global @dynamic : memref<0xi8, 3>
  %named = memref.memory_space_cast %base : memref<0xi8, 3> to memref<0xi8, #gpu.address_space<workgroup>>
  %tile = memref.view %named[%c64][] : memref<0xi8, #gpu.address_space<workgroup>> to memref<16xi32, #gpu.address_space<workgroup>>
  memref.store %v, %tile[%i] : memref<16xi32, #gpu.address_space<workgroup>>
  gpu.barrier
  return
}
