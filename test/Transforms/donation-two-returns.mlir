// One return copies a callee's result into the donor, and the other hands it over.
// RUN: devmem-run %s 2>&1 | FileCheck %s --check-prefixes=WARNING,CHECK
// RUN: devmem-run %s --ownership=infer --fail-on-leak | FileCheck %s
// WARNING: warning: this buffer may never be freed, {{.*}} use ownership=infer
// CHECK: {{^}}2
// CHECK-NEXT: 5

!m = memref<4xi32>

func.func private @make(%v: i32) -> !m {
  %y = memref.alloc() : !m
  linalg.fill ins(%v : i32) outs(%y : !m)
  return %y : !m
}

func.func @f(%x: !m {devmem.donated_to = 0 : i64}, %c: i1) -> (!m, !m) {
  %two = arith.constant 2 : i32
  %five = arith.constant 5 : i32
  %p = call @make(%two) : (i32) -> !m
  cf.cond_br %c, ^copied, ^returned
^copied:
  %q = memref.alloc() : !m
  linalg.fill ins(%five : i32) outs(%q : !m)
  return %p, %q : !m, !m
^returned:
  return %x, %p : !m, !m
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %true = arith.constant true
  %a = memref.alloc() : !m
  %r:2 = call @f(%a, %true) : (!m, i1) -> (!m, !m)
  %u = memref.load %r#0[%c0] : !m
  %v = memref.load %r#1[%c0] : !m
  vector.print %u : i32
  vector.print %v : i32
  memref.dealloc %a : !m
  memref.dealloc %r#1 : !m
  return
}
