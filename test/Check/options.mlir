// DEFINE: %{opt} = devmem-opt %s -o /dev/null --mlir-print-op-on-diagnostic=false
// RUN: %{opt} --devmem-check 2>&1 | FileCheck %s -DKIND=warning
// RUN: %{opt} --devmem-check=warnings=off 2>&1 | count 0
// RUN: not %{opt} --devmem-check=warnings=error 2>&1 | FileCheck %s -DKIND=error

// RUN: %{opt} --devmem-openmp-pipeline 2>&1 | FileCheck %s -DKIND=warning
// RUN: %{opt} --devmem-cuda-pipeline 2>&1 | FileCheck %s -DKIND=warning
// RUN: not %{opt} --devmem-memref-pipeline=warnings=error 2>&1 | FileCheck %s -DKIND=error
// RUN: %{opt} --devmem-openmp-pipeline='check=false warnings=error' 2>&1 | count 0

// CHECK: options.mlir:[[@LINE+9]]:3: [[KIND]]: possible double free
// CHECK: options.mlir:[[@LINE+3]]:8: note: allocated here
// CHECK: options.mlir:[[@LINE+4]]:5: note: freed here
func.func @maybe(%c: i1) {
  %a = memref.alloc() : memref<8xf32>
  scf.if %c {
    memref.dealloc %a : memref<8xf32>
  }
  // The second free.
  memref.dealloc %a : memref<8xf32>
  return
}

// The checker knows where the pipeline will put a memref.alloc.
// RUN: not %{opt} --devmem-openmp-pipeline=memref-scope=device 2>&1 | FileCheck %s --check-prefix=DEVICE
// RUN: %{opt} --devmem-openmp-pipeline='memref-scope=device device=-1 warnings=off'
// DEVICE: options.mlir:[[@LINE+3]]:8: error: host access to device memory
func.func @read(%i: index) -> f32 {
  %a = memref.alloc() : memref<8xf32>
  %x = memref.load %a[%i] : memref<8xf32>
  memref.dealloc %a : memref<8xf32>
  return %x : f32
}
