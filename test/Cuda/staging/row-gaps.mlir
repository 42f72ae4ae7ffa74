// A cast hides the gaps between the rows of a buffer that is copied.

// RUN: not devmem-run %s --target=cuda 2>&1 | FileCheck %s
// CHECK: has gaps between its rows

memref.global "private" @g : memref<4x4xi32> = dense<0>
func.func private @set(%v: memref<?x?xi32>) {
  %k = arith.constant 7 : i32
  linalg.fill ins(%k : i32) outs(%v : memref<?x?xi32>)
  return
}
func.func private @corner(%n: index, %ld: index) {
  %b = memref.get_global @g : memref<4x4xi32>
  %v = memref.reinterpret_cast %b to offset: [0], sizes: [%n, %n], strides: [%ld, 1] : memref<4x4xi32> to memref<?x?xi32>
  call @set(%v) : (memref<?x?xi32>) -> ()
  return
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  call @corner(%c2, %c4) : (index, index) -> ()
  %b = memref.get_global @g : memref<4x4xi32>
  %x = memref.load %b[%c1, %c1] : memref<4x4xi32>
  %y = memref.load %b[%c0, %c2] : memref<4x4xi32>
  vector.print %x : i32
  vector.print %y : i32
  return
}
