// The sum lies in the second row of a view whose layout is the identity, and whose rows are apart.
// RUN: devmem-run %s -O3 | grep -x 32

!d = memref<?x?xi32>
func.func private @opaque(%v: index) -> index attributes {no_inline, passthrough = ["noinline", "optnone"]} {
  return %v : index
}
func.func private @sum(%x: !d, %s: memref<i32>) attributes {no_inline, passthrough = ["noinline"]} {
  linalg.reduce { arith.addi } ins(%x : !d) outs(%s : memref<i32>) dimensions = [0, 1]
  return
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  %c204 = arith.constant 204 : index
  %one = arith.constant 1 : i32
  %b = memref.alloca() {alignment = 64} : memref<256xi8>
  %all = memref.view %b[%c0][] : memref<256xi8> to memref<64xi32>
  linalg.fill ins(%one : i32) outs(%all : memref<64xi32>)
  %ld = call @opaque(%c16) : (index) -> index
  %n = call @opaque(%c4) : (index) -> index
  %x = memref.reinterpret_cast %all to offset: [0], sizes: [%n, %n], strides: [%ld, 1] : memref<64xi32> to !d
  %at = call @opaque(%c204) : (index) -> index
  %s = memref.view %b[%at][] : memref<256xi8> to memref<i32>
  call @sum(%x, %s) : (!d, memref<i32>) -> ()
  %v = memref.load %s[] : memref<i32>
  return %v : i32
}
