// A program may call OpenMP's device routines before any devmem op has.

// RUN: devmem-run %s | FileCheck %s

func.func private @omp_get_initial_device() -> i32
func.func private @omp_target_alloc(i64, i32) -> !llvm.ptr
func.func private @omp_target_free(!llvm.ptr, i32)

func.func @main() -> i64 {
  %bytes = arith.constant 8 : i64
  %host = call @omp_get_initial_device() : () -> i32
  %p = call @omp_target_alloc(%bytes, %host) : (i64, i32) -> !llvm.ptr
  llvm.store %bytes, %p : i64, !llvm.ptr
  %value = llvm.load %p : !llvm.ptr -> i64
  call @omp_target_free(%p, %host) : (!llvm.ptr, i32) -> ()
  // CHECK: {{^8$}}
  return %value : i64
}
