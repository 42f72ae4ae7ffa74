// What the import cannot take stays as it is, with the reason.

// RUN: devmem-opt %s --split-input-file --devmem-import --devmem-place \
// RUN:   --remarks-filter=devmem -o %t 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=IR < %t

// IR-LABEL: @kernel_space
// IR: gpu.alloc
// IR: memref.alloc
!shared = memref<4xf32, #gpu.address_space<workgroup>>
func.func @kernel_space() {
  // CHECK-DAG: remark: [Missed] {{.*}}its layout, element type or memory space is not supported
  %a = gpu.alloc () : !shared
  gpu.dealloc %a : !shared
  // CHECK-DAG: remark: [Missed] {{.*}}its memory space belongs to a kernel
  %b = memref.alloc() : !shared
  memref.dealloc %b : !shared
  return
}

// -----

// The buffer still gets the free that it lacks.
// IR-LABEL: @no_free
// IR: %[[A:.*]] = gpu.alloc
// IR: gpu.dealloc %[[A]]
!tiled = memref<16xf32, affine_map<(i) -> (i floordiv 4, i mod 4)>>
func.func @no_free() {
  // CHECK-DAG: remark: [Missed] {{.*}}its layout, element type or memory space is not supported
  %a = gpu.alloc () : !tiled
  return
}
