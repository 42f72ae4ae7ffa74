// tight.mlir, in upstream's ops. Upstream cannot lower its DMA, so a transfer is a copy.
!matrix = memref<4x256xi32>
!vector = memref<256xi32>
!row = memref<256xi32, strided<[1], offset: ?>>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %two = arith.constant 2 : i32
  %in = memref.alloc() : !matrix
  %out = memref.alloc() : !matrix
  linalg.fill ins(%two : i32) outs(%in : !matrix)
  scf.for %i = %c0 to %c4 step %c1 {
    %a = memref.alloc() : !vector
    %b = memref.alloc() : !vector
    %c = memref.alloc() : !vector
    %from = memref.subview %in[%i, 0] [1, 256] [1, 1] : !matrix to !row
    %to = memref.subview %out[%i, 0] [1, 256] [1, 1] : !matrix to !row
    memref.copy %from, %a : !row to !vector
    linalg.mul ins(%a, %a : !vector, !vector) outs(%b : !vector)
    linalg.mul ins(%b, %b : !vector, !vector) outs(%c : !vector)
    memref.copy %c, %to : !vector to !row
  }
  %d = memref.alloc() : !vector
  %e = memref.alloc() : !vector
  %last = memref.subview %out[%c3, 0] [1, 256] [1, 1] : !matrix to !row
  linalg.mul ins(%last, %last : !row, !row) outs(%d : !vector)
  linalg.mul ins(%d, %d : !vector, !vector) outs(%e : !vector)
  %v = vector.load %e[%c0] : !vector, vector<2xi32>
  vector.print %v : vector<2xi32>
  return
}
