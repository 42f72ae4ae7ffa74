// Ops that a kernel cannot run stay loops on the host.

// RUN: %{expect} %s %{cuda-run} %s

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %seven = arith.constant 7 : i32

// expect: 3
  %long = arith.constant 1.5 : f80
  %wide = memref.alloc() : memref<4xf80>
  linalg.fill ins(%long : f80) outs(%wide : memref<4xf80>)
  linalg.add ins(%wide, %wide : memref<4xf80>, memref<4xf80>) outs(%wide : memref<4xf80>)
  %sum = memref.load %wide[%c2] : memref<4xf80>
  %short = arith.truncf %sum : f80 to f32
  vector.print %short : f32

// expect: 7
  %stack = memref.alloca() : memref<4x4xi32>
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %row = memref.subview %stack[%i, 0] [1, 4] [1, 1] : memref<4x4xi32> to memref<4xi32, strided<[1], offset: ?>>
    linalg.fill ins(%seven : i32) outs(%row : memref<4xi32, strided<[1], offset: ?>>)
  }
  %filled = memref.load %stack[%c2, %c2] : memref<4x4xi32>
  vector.print %filled : i32

  // A parallel loop in a kernel has no OpenMP threads.
// expect: 7
  %buffer = memref.alloc() : memref<4xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
      memref.store %seven, %buffer[%i] : memref<4xi32>
    }
    gpu.terminator
  }
  %stored = memref.load %buffer[%c2] : memref<4xi32>
  vector.print %stored : i32
  return
}
