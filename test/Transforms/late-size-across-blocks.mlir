// %b could take the place of %a, but their size is not known in the only block that
// dominates both and outlasts them.

// RUN: devmem-run --fail-on-leak %s | grep -x 6

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  cf.br ^loop(%c1 : index)
^loop(%n: index):
  %value = arith.index_cast %n : index to i32
  %a = memref.alloc(%n) : memref<?xi32>
  linalg.fill ins(%value : i32) outs(%a : memref<?xi32>)
  %next = arith.addi %n, %c1 : index
  %again = arith.cmpi ult, %n, %c3 : index
  cf.cond_br %again, ^loop(%next : index), ^exit
^exit:
  %b = memref.alloc(%n) : memref<?xi32>
  linalg.add ins(%a, %a : memref<?xi32>, memref<?xi32>) outs(%b : memref<?xi32>)
  %sum = memref.load %b[%c0] : memref<?xi32>
  vector.print %sum : i32
  return
}
