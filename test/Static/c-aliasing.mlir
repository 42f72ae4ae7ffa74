// The same bytes hold floats and then integers, which clang's type sanitizer accepts.

// REQUIRES: mlir
// RUN: devmem-opt %s --devmem-emitc-pipeline | mlir-translate --mlir-to-cpp > %t.c
// RUN: grep 'local_devmem_arena\[64\]' %t.c
// DEFINE: %{run} = clang -std=c99 -O1 -fsanitize=type -xc - %{print} -o %t && %t 2>&1
// RUN: cat %t.c | %{run} | FileCheck %s --implicit-check-not=TypeSanitizer
// So it does what other compilers get.
// RUN: sed 's/^#ifdef __GNUC__/#if 0/' %t.c | %{run} | FileCheck %s --implicit-check-not=TypeSanitizer
// It does not accept plain pointers.
// RUN: sed 's/__attribute__((may_alias))//' %t.c | %{run} | grep -c type-aliasing-violation

func.func @twice(%i: index, %x: f32, %n: i32) {
  %floats = memref.alloc() : memref<16xf32>
  linalg.fill ins(%x : f32) outs(%floats : memref<16xf32>)
  %y = memref.load %floats[%i] : memref<16xf32>
  %integers = memref.alloc() : memref<16xi32>
  linalg.fill ins(%n : i32) outs(%integers : memref<16xi32>)
  %m = memref.load %integers[%i] : memref<16xi32>
  // CHECK: 1.5
  // CHECK-NEXT: 7
  vector.print %y : f32
  vector.print %m : i32
  return
}
func.func @main() {
  %i = arith.constant 3 : index
  %x = arith.constant 1.5 : f32
  %n = arith.constant 7 : i32
  call @twice(%i, %x, %n) : (index, f32, i32) -> ()
  return
}
