// Inference frees what a public function drops, although a caller frees what it returns.
// RUN: devmem-run %s --ownership=infer --fail-on-leak
// RUN: devmem-run %s --ownership=infer --fail-on-leak --target=memref

!m = memref<4xi32>

func.func @f(%c: i1) -> !m {
  %p = memref.alloc() : !m
  cf.cond_br %c, ^dropped, ^returned
^dropped:
  %q = memref.alloc() : !m
  return %q : !m
^returned:
  return %p : !m
}

func.func @main() {
  %true = arith.constant true
  %r = call @f(%true) : (i1) -> !m
  memref.dealloc %r : !m
  return
}
