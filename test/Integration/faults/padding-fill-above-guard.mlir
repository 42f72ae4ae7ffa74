// The fill of a padding divides, and stays below its assertion.

// RUN: not devmem-run %s --pipeline-options=split-lifetimes=false 2>&1 | FileCheck %s
// CHECK: error: d is zero

#id = affine_map<(i) -> (i)>
func.func @f(%x: memref<8xi64>, %d: i64, %o: memref<10xi64>) {
  %z = arith.constant 0 : i64
  %k = arith.constant 100 : i64
  %p = memref.alloc() : memref<10xi64>
  %a = memref.alloc() : memref<8xi64>
  linalg.add ins(%x, %x : memref<8xi64>, memref<8xi64>) outs(%a : memref<8xi64>)
  %ok = arith.cmpi ne, %d, %z : i64
  cf.assert %ok, "d is zero"
  linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%p : memref<10xi64>) {
  ^bb0(%u: i64):
    %q = arith.divsi %k, %d : i64
    linalg.yield %q : i64
  }
  %s = memref.subview %p[1] [8] [1] : memref<10xi64> to memref<8xi64, strided<[1], offset: 1>>
  memref.copy %a, %s : memref<8xi64> to memref<8xi64, strided<[1], offset: 1>>
  linalg.add ins(%p, %p : memref<10xi64>, memref<10xi64>) outs(%o : memref<10xi64>)
  return
}
func.func @main() {
  %z = arith.constant 0 : i64
  %x = memref.alloca() : memref<8xi64>
  %o = memref.alloca() : memref<10xi64>
  linalg.fill ins(%z : i64) outs(%x : memref<8xi64>)
  call @f(%x, %z, %o) : (memref<8xi64>, i64, memref<10xi64>) -> ()
  return
}
