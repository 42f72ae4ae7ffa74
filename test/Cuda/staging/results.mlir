// The host's copy of a result keeps its alignment, and the bytes around a view.

// RUN: %{expect} %s devmem-run --target=cuda %s
// RUN: %{expect} %s devmem-run --target=memref %s

!part = memref<2xi32, strided<[1], offset: 1>>

func.func @aligned(%value: i32) -> memref<4xi32> {
  %buffer = memref.alloc() {alignment = 4096} : memref<4xi32>
  linalg.fill ins(%value : i32) outs(%buffer : memref<4xi32>)
  return %buffer : memref<4xi32>
}

func.func @of_static(%value: i32) -> !part {
  %buffer = memref.alloc() : memref<400xi32>
  linalg.fill ins(%value : i32) outs(%buffer : memref<400xi32>)
  %part = memref.subview %buffer[1] [2] [1] : memref<400xi32> to !part
  return %part : !part
}

func.func @of_dynamic(%value: i32, %size: index) -> !part {
  %buffer = memref.alloc(%size) : memref<?xi32>
  linalg.fill ins(%value : i32) outs(%buffer : memref<?xi32>)
  %part = memref.subview %buffer[1] [2] [1] : memref<?xi32> to !part
  return %part : !part
}

func.func private @print_last(%part: !part) {
  %last = arith.constant 399 : index
  %whole = memref.reinterpret_cast %part to offset: [0], sizes: [400], strides: [1] : !part to memref<400xi32>
  %value = memref.load %whole[%last] : memref<400xi32>
  vector.print %value : i32
  return
}

func.func @main() {
  %five = arith.constant 5 : i32
  %six = arith.constant 6 : i32
  %size = arith.constant 400 : index
  %page = arith.constant 4096 : index
// expect: 5
  %static = call @of_static(%five) : (i32) -> !part
  call @print_last(%static) : (!part) -> ()
// expect: 6
  %dynamic = call @of_dynamic(%six, %size) : (i32, index) -> !part
  call @print_last(%dynamic) : (!part) -> ()
// expect: 0
  %aligned = call @aligned(%five) : (i32) -> memref<4xi32>
  %address = memref.extract_aligned_pointer_as_index %aligned : memref<4xi32> -> index
  %rest = arith.remui %address, %page : index
  vector.print %rest : index
  return
}
