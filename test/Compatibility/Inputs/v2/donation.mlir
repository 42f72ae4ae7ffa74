func.func private @declared(tensor<?xf32> {devmem.donated_to = 1 : i64}) -> (f32, tensor<?xf32>)

func.func @defined(%at: index, %cache: memref<8xf32> {devmem.donated_to = 0 : i64}) -> memref<8xf32> {
  return %cache : memref<8xf32>
}
