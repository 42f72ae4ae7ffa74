// The frees of an indirect call's results stand under ownership=infer, so a copy at the
// return would leave the original with none.

// RUN: devmem-run --fail-on-leak --ownership=infer %s | grep -x 7

func.func private @make() -> memref<i32> {
  %seven = arith.constant 7 : i32
  %a = memref.alloc() : memref<i32>
  memref.store %seven, %a[] : memref<i32>
  return %a : memref<i32>
}

func.func @last() -> memref<i32> {
  %true = arith.constant true
  %false = arith.constant false
  cf.br ^loop(%true : i1)
^loop(%again: i1):
  %make = func.constant @make : () -> memref<i32>
  %a = func.call_indirect %make() : () -> memref<i32>
  cf.cond_br %again, ^next, ^exit
^next:
  memref.dealloc %a : memref<i32>
  cf.br ^loop(%false : i1)
^exit:
  return %a : memref<i32>
}

func.func @main() {
  %a = call @last() : () -> memref<i32>
  %x = memref.load %a[] : memref<i32>
  vector.print %x : i32
  memref.dealloc %a : memref<i32>
  return
}
