// The region of a terminator reads the buffer, so no free can follow.

// RUN: env MALLOC_PERTURB_=165 devmem-run %s --target=memref | FileCheck %s --match-full-lines
// CHECK: 6

func.func private @make(%v: i64) -> memref<512xi64> {
  %a = memref.alloc() : memref<512xi64>
  linalg.fill ins(%v : i64) outs(%a : memref<512xi64>)
  return %a : memref<512xi64>
}
func.func @main() -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %z = arith.constant 0 : i64
  %m = arith.constant 1000 : i64
  %r = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init (%z) -> i64 {
    %a = func.call @make(%m) : (i64) -> memref<512xi64>
    %x = arith.index_cast %i : index to i64
    scf.reduce(%x : i64) {
    ^bb0(%l: i64, %h: i64):
      %mod = memref.load %a[%c0] : memref<512xi64>
      %s = arith.addi %l, %h : i64
      %t = arith.minsi %s, %mod : i64
      %u = arith.cmpi eq, %mod, %m : i64
      %w = arith.select %u, %t, %mod : i64
      scf.reduce.return %w : i64
    }
  }
  return %r : i64
}
