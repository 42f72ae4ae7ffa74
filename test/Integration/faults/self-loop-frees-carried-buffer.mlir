// A block that branches to itself carries a buffer.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// CHECK: 16

func.func @main() -> i32 {
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %a = memref.alloc(%c5) : memref<?xi32>
  memref.store %one, %a[%c1] : memref<?xi32>
  cf.br ^loop(%c1, %a : index, memref<?xi32>)
^loop(%i: index, %old: memref<?xi32>):
  %n = arith.addi %i, %c1 : index
  %new = memref.alloc(%n) : memref<?xi32>
  memref.store %zero, %new[%c1] : memref<?xi32>
  %x = memref.load %old[%c1] : memref<?xi32>
  %y = arith.addi %x, %x : i32
  memref.store %y, %new[%c1] : memref<?xi32>
  %j = arith.addi %i, %c1 : index
  %more = arith.cmpi ult, %j, %c5 : index
  cf.cond_br %more, ^loop(%j, %new : index, memref<?xi32>), ^exit
^exit:
  return %y : i32
}
