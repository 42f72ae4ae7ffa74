// Pooled host memory, with its copies and fills, needs no OpenMP runtime.

// RUN: devmem-opt %s --devmem-openmp-pipeline | mlir-opt --convert-scf-to-cf --convert-to-llvm \
// RUN:   --reconcile-unrealized-casts -o %t.mlir
// RUN: mlir-translate --mlir-to-llvmir %t.mlir -o %t.ll
// RUN: %{cc} %t.ll %{print} %{runtime} -o %t
// RUN: env DEVMEM_OPENMP_LIBRARY=%t.missing %t | FileCheck %s

// RUN: %if !sanitized %{ mlir-runner %t.mlir --entry-point-result=i32 \
// RUN:   --shared-libs=%{mlir-lib}/libmlir_c_runner_utils.so,%{build}/lib/libdevmem_runtime.so \
// RUN:   | FileCheck %s %}

// The JIT opens none either, for threads or for the sanitizer.
// DEFINE: %{opened} = grep -c 'calling init: .*libomptarget' %t.log
// RUN: env LD_DEBUG=libs devmem-run %s 2> %t.log | FileCheck %s
// RUN: not %{opened}
// RUN: env LD_DEBUG=libs devmem-run %s --sanitize --pool=naive 2> %t.log | FileCheck %s
// RUN: not %{opened}
// RUN: env LD_DEBUG=libs devmem-run %s --pool=none 2> %t.log | FileCheck %s
// RUN: %{opened}

func.func @main() -> i32 {
  %host = devmem.host_device
  %zero = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c5000 = arith.constant 5000 : index
  %half = arith.constant 0x0102 : i16
  %a = devmem.alloc %zero scope(host) : memref<5001xi16>
  %b = devmem.alloc %host scope(device) : memref<5001xi16>
  devmem.fill %a on %zero scope(host) with %half : memref<5001xi16>
  devmem.copy %a on %zero scope(host) to %b on %host scope(device) : memref<5001xi16> to memref<5001xi16>
  scf.parallel (%i) = (%c0) to (%c2) step (%c1) {
    %index = arith.index_cast %i : index to i16
    memref.store %index, %a[%i] : memref<5001xi16>
  }
  // CHECK: {{^1$}}
  // CHECK-NEXT: {{^258$}}
  %second = memref.load %a[%c1] : memref<5001xi16>
  vector.print %second : i16
  %last = memref.load %b[%c5000] : memref<5001xi16>
  vector.print %last : i16
  devmem.dealloc %zero scope(host) %a : memref<5001xi16>
  devmem.dealloc %host scope(device) %b : memref<5001xi16>
  return %zero : i32
}
