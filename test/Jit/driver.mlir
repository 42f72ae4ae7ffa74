// DEFINE: %{run} = devmem-run --target=stock --shared-libs=%t.so
// RUN: echo 'int answer(void) { return 42; }' | clang -x c -shared -fPIC - -o %t.so

// RUN: %{run} < %s | FileCheck %s
// RUN: sed -e '1s/^/\xEF\xBB\xBF/' -e 's/$/\r/' %s | %{run} - | FileCheck %s
// RUN: mlir-opt %s --emit-bytecode | %{run} | FileCheck %s
// CHECK:      -7
// CHECK-NEXT: 2.5
// CHECK-NEXT: 1
func.func @main() -> (i8, f32, i1) {
  %i = arith.constant -7 : i8
  %f = arith.constant 2.5 : f32
  %true = arith.constant true
  return %i, %f, %true : i8, f32, i1
}

// RUN: %{run} %s --emit=bufferized | FileCheck %s --check-prefix=BUFFERIZED
// BUFFERIZED:     memref.alloc
// BUFFERIZED-NOT: memref.dealloc
// RUN: %{run} %s --emit=pipeline | FileCheck %s --check-prefix=PIPELINE
// PIPELINE: memref.dealloc
// RUN: %{run} %s --emit=llvm -o %t.mlir
// RUN: mlir-translate --mlir-to-llvmir %t.mlir | FileCheck %s --check-prefix=LLVM
// LLVM:     call ptr @malloc
// LLVM-NOT: devmemHook
func.func @pick(%x: f32, %i: index) -> f32 {
  %empty = tensor.empty() : tensor<4xf32>
  %full = linalg.fill ins(%x : f32) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  %changed = tensor.insert %x into %full[%i] : tensor<4xf32>
  %c0 = arith.constant 0 : index
  %y = tensor.extract %changed[%c0] : tensor<4xf32>
  return %y : f32
}

// RUN: %{run} %s --entry=ask | FileCheck %s --check-prefix=ANSWER
// ANSWER: 42
// RUN: not devmem-run --target=stock %s --entry=ask 2>&1 | FileCheck %s --check-prefix=UNDEFINED
// UNDEFINED: driver.mlir:[[@LINE+1]]:1: error: no library defines 'answer'
func.func private @answer() -> i32
func.func @ask() -> i32 {
  %x = call @answer() : () -> i32
  return %x : i32
}

// RUN: not %{run} %s --entry=pick 2>&1 | FileCheck %s --check-prefix=ARGUMENTS
// ARGUMENTS: error: the entry function 'pick' must take no arguments
// RUN: not %{run} %s --entry=other 2>&1 | FileCheck %s --check-prefix=ABSENT
// RUN: not %{run} %s --stats-function=other 2>&1 | FileCheck %s --check-prefix=ABSENT
// ABSENT: error: the module defines no function 'other'
// RUN: not %{run} %s --shared-libs=%t.absent 2>&1 | FileCheck %s --check-prefix=LIBRARY
// LIBRARY: error: cannot load a shared library: {{.*}}.absent
// RUN: not %{run} %s -O4 2>&1 | FileCheck %s --check-prefix=LEVEL
// LEVEL: error: the optimization level must be 0 to 3, not 4
// RUN: not %{run} %s --pool=naive 2>&1 | FileCheck %s --check-prefix=OPTIONS
// OPTIONS: error: the stock target takes no pipeline options, but got 'pool=naive'
// RUN: not devmem-run %s --target=abacus 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: error: unknown target 'abacus'; choose from openmp, cuda, memref,
