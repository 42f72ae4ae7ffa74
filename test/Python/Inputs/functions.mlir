!vec = memref<?xf32>

func.func @add(%x: !vec, %y: !vec, %out: !vec) {
  linalg.add ins(%x, %y : !vec, !vec) outs(%out : !vec)
  return
}

func.func @square(%x: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %y = arith.mulf %x, %x : tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

func.func @donated(%x: tensor<4xi32> {bufferization.writable = true}) -> i32 {
  %c0 = arith.constant 0 : index
  %y = linalg.add ins(%x, %x : tensor<4xi32>, tensor<4xi32>) outs(%x : tensor<4xi32>)
      -> tensor<4xi32>
  %first = tensor.extract %y[%c0] : tensor<4xi32>
  %z = bufferization.materialize_in_destination %y in %x
      : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %first : i32
}

func.func @scalars(%a: i8, %b: f16, %c: i1, %d: ui64, %e: si16, %f: f64)
    -> (i8, f16, i1, ui64, si16, f64) {
  return %a, %b, %c, %d, %e, %f : i8, f16, i1, ui64, si16, f64
}

!any = memref<?x?xf32, strided<[?, ?], offset: ?>>
func.func @gather(%x: !any, %out: memref<?x?xf32>) {
  memref.copy %x, %out : !any to memref<?x?xf32>
  return
}

func.func @columns(%x: memref<2x2xi32, strided<[1, 2], offset: 3>>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = memref.load %x[%c0, %c1] : memref<2x2xi32, strided<[1, 2], offset: 3>>
  return %v : i32
}

func.func @aligned(%x: memref<4xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %a = memref.assume_alignment %x, 64 : memref<4xf32>
  %v = memref.load %a[%c0] : memref<4xf32>
  return %v : f32
}

func.func private @clear(%x: memref<2x2xf32, strided<[1, 2]>>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%x : memref<2x2xf32, strided<[1, 2]>>)
  return
}

func.func @clear_either(%first: i1, %x: memref<2x2xf32>, %y: memref<2x2xf32>) {
  %chosen = arith.select %first, %x, %y : memref<2x2xf32>
  %flipped = memref.transpose %chosen (i, j) -> (j, i)
      : memref<2x2xf32> to memref<2x2xf32, strided<[1, 2]>>
  call @clear(%flipped) : (memref<2x2xf32, strided<[1, 2]>>) -> ()
  return
}

// The result is allocated first, so it is held when the scratch buffer fails.
func.func @total(%kept: index, %scratch: index) -> !vec {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %result = memref.alloc(%kept) : !vec
  %held = memref.alloc(%kept) : !vec
  linalg.fill ins(%one : f32) outs(%held : !vec)
  linalg.copy ins(%held : !vec) outs(%result : !vec)
  %n = memref.load %held[%c0] : !vec
  %i = arith.fptoui %n : f32 to i64
  %factor = arith.index_cast %i : i64 to index
  %size = arith.muli %scratch, %factor : index
  %big = memref.alloc(%size) : !vec
  linalg.fill ins(%one : f32) outs(%big : !vec)
  linalg.add ins(%held, %big : !vec, !vec) outs(%result : !vec)
  return %result : !vec
}

func.func @positive(%x: i32) {
  %zero = arith.constant 0 : i32
  %ok = arith.cmpi sgt, %x, %zero : i32
  cf.assert %ok, "x must be positive"
  return
}

// Sets flags[0], and waits for another thread to set flags[1].
// Sets the first flag, and says whether the second is set within so many tries.
func.func @meet(%flags: memref<2xi32>, %tries: index) -> i1 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %old = memref.atomic_rmw assign %one, %flags[%c0] : (i32, memref<2xi32>) -> i32
  %left = scf.while (%count = %tries) : (index) -> index {
    %seen = memref.atomic_rmw addi %zero, %flags[%c1] : (i32, memref<2xi32>) -> i32
    %unset = arith.cmpi eq, %seen, %zero : i32
    %any = arith.cmpi ne, %count, %c0 : index
    %again = arith.andi %unset, %any : i1
    scf.condition(%again) %count : index
  } do {
  ^bb0(%count: index):
    %fewer = arith.subi %count, %c1 : index
    scf.yield %fewer : index
  }
  %met = arith.cmpi ne, %left, %c0 : index
  return %met : i1
}

func.func @lanes(%v: vector<4xf32>) {
  return
}
