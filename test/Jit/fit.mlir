// fit and extra-work reach the pipeline from devmem-run and from the C API.

// RUN: devmem-run %s --target=stock | FileCheck %s
// RUN: env DEVMEM_POOL_LIMIT=600KiB not devmem-run %s 2>&1 | FileCheck %s --check-prefix=FULL
// RUN: env DEVMEM_POOL_LIMIT=600KiB devmem-run %s --fit=600KiB | FileCheck %s
// RUN: env DEVMEM_POOL_LIMIT=600KiB devmem-run %s --fit=min --extra-work=50 | FileCheck %s
// RUN: not devmem-run %s --fit=16 2>&1 | FileCheck %s --check-prefix=TIGHT
// RUN: not devmem-run %s --fit=min --extra-work=lots 2>&1 | FileCheck %s --check-prefix=WORK
// CHECK: 196608
// FULL:  out of memory
// TIGHT: error: {{.*}}fit
// WORK:  error: {{.*}}extra-work{{.*}}lots

// RUN: %{cc} -std=c11 -Wall -Werror %S/Inputs/options.c -o %t -L%{build}/lib -ldevmem_jit -Wl,-rpath,%{build}/lib
// RUN: env DEVMEM_POOL_LIMIT=600KiB not %t < %s | FileCheck %s --check-prefix=FULL
// RUN: env DEVMEM_POOL_LIMIT=600KiB %t fit 600KiB extra-work 50 < %s | FileCheck %s
// RUN: not %t fit 16 < %s | FileCheck %s --check-prefix=TIGHT
// RUN: not %t fit min extra-work lots < %s | FileCheck %s --check-prefix=WORK

!tall = tensor<512x16xf32>
!wide = tensor<16x512xf32>
!square = tensor<512x512xf32>

func.func @main() -> f32 {
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %x = arith.constant dense<2.0> : !tall
  %up = arith.constant dense<3.0> : !wide
  %down = arith.constant dense<4.0> : !tall
  %h0 = tensor.empty() : !square
  %h1 = linalg.fill ins(%zero : f32) outs(%h0 : !square) -> !square
  %h = linalg.matmul ins(%x, %up : !tall, !wide) outs(%h1 : !square) -> !square
  %y0 = tensor.empty() : !tall
  %y1 = linalg.fill ins(%zero : f32) outs(%y0 : !tall) -> !tall
  %y = linalg.matmul ins(%h, %down : !square, !tall) outs(%y1 : !tall) -> !tall
  %v = tensor.extract %y[%c3, %c3] : !tall
  return %v : f32
}
