// The checker trusts a free under a flag that comes from memory. The sanitizer sees the flag's value.
!matrix = memref<4x256xi32>
!vector = memref<256xi32>
!row = memref<256xi32, strided<[1], offset: ?>>

memref.global "private" @early : memref<i1> = dense<true>

func.func @main() -> i32 {
  %c1 = arith.constant 1 : index
  %two = arith.constant 2 : i32
  %flag = memref.get_global @early : memref<i1>
  %early = memref.load %flag[] : memref<i1>
  %matrix = memref.alloc() : !matrix
  %square = memref.alloca() : !vector
  linalg.fill ins(%two : i32) outs(%matrix : !matrix)
  %row = npu.row %matrix[%c1] : !matrix
  scf.if %early {
    memref.dealloc %matrix : !matrix
  }
  npu.square %row into %square : !row, !vector
  scf.if %early {
  } else {
    memref.dealloc %matrix : !matrix
  }
  %v = memref.load %square[%c1] : !vector
  return %v : i32
}
