// A transposed view has an identity type, but is not in step with the output.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// CHECK: 1

#id = affine_map<(i, j, k) -> (i, j, k)>
!T = memref<?x?x?xindex>
func.func @f(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc(%n, %n, %n) : !T
  linalg.generic {indexing_maps = [#id], iterator_types = ["parallel", "parallel", "parallel"]} outs(%a : !T) {
  ^bb0(%o: index):
    %i = linalg.index 0 : index
    linalg.yield %i : index
  }
  %t = memref.transpose %a (i, j, k) -> (j, i, k) : !T to memref<?x?x?xindex, strided<[?, ?, 1]>>
  %p = memref.cast %t : memref<?x?x?xindex, strided<[?, ?, 1]>> to !T
  %b = memref.alloc(%n, %n, %n) : !T
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel", "parallel"]} ins(%p : !T) outs(%b : !T) {
  ^bb0(%x: index, %o: index):
    %y = arith.addi %x, %c1 : index
    linalg.yield %y : index
  }
  %v = memref.load %b[%c1, %c0, %c0] : !T
  return %v : index
}
func.func @main() -> i64 {
  %n = arith.constant 2 : index
  %r = call @f(%n) : (index) -> index
  %v = arith.index_cast %r : index to i64
  return %v : i64
}
