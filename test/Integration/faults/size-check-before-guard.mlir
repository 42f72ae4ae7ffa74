// The program exits before it would allocate a negative size.

// RUN: devmem-run %s | FileCheck %s --match-full-lines
// RUN: devmem-run %s --target=memref | FileCheck %s --match-full-lines
// CHECK: 1

func.func private @exit(i32)
func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %k0 = arith.constant 0 : i32
  %k1 = arith.constant 1 : i32
  %k7 = arith.constant 7 : i32
  %m = arith.addi %n, %c1 : index
  %o = memref.alloc(%m) : memref<?xi32>
  linalg.fill ins(%k1 : i32) outs(%o : memref<?xi32>)
  %v1 = memref.load %o[%c0] : memref<?xi32>
  vector.print %v1 : i32
  %short = arith.cmpi sle, %n, %c2 : index
  scf.if %short {
    func.call @exit(%k0) : (i32) -> ()
  }
  %d = arith.subi %n, %c2 : index
  %a = memref.alloc(%d) : memref<?xi32>
  linalg.fill ins(%k7 : i32) outs(%a : memref<?xi32>)
  %v2 = memref.load %a[%c0] : memref<?xi32>
  vector.print %v2 : i32
  %v3 = memref.load %o[%c0] : memref<?xi32>
  vector.print %v3 : i32
  return
}
func.func @main() {
  %c0 = arith.constant 0 : index
  call @f(%c0) : (index) -> ()
  return
}
