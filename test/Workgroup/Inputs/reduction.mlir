// The variance of each row of 1,024 elements, by two tree reductions over a cached copy. A
// workgroup of 256 threads takes every other row.
// @main prints how many variances differ from the host's.

!cache = memref<1024xf32, #gpu.address_space<workgroup>>
!partial = memref<256xf32, #gpu.address_space<workgroup>>
!matrix = memref<?x1024xf32>
!column = memref<?xf32>

module attributes {gpu.container_module} {
gpu.module @kernels {
  gpu.func @variance(%x: !matrix, %out: !column)
      workgroup(%cache: !cache, %sums: !partial, %squares: !partial) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %c128 = arith.constant 128 : index
    %c256 = arith.constant 256 : index
    %c1024 = arith.constant 1024 : index
    %zero = arith.constant 0.0 : f32
    %length = arith.constant 1024.0 : f32
    %t = gpu.thread_id x
    %block = gpu.block_id x
    %blocks = gpu.grid_dim x
    %rows = memref.dim %x, %c0 : !matrix
    scf.for %row = %block to %rows step %blocks {
      %sum = scf.for %j = %t to %c1024 step %c256 iter_args(%old = %zero) -> f32 {
        %v = memref.load %x[%row, %j] : !matrix
        memref.store %v, %cache[%j] : !cache
        %new = arith.addf %old, %v : f32
        scf.yield %new : f32
      }
      memref.store %sum, %sums[%t] : !partial
      gpu.barrier
      scf.for %level = %c0 to %c8 step %c1 {
        %half = arith.shrui %c128, %level : index
        %adds = arith.cmpi ult, %t, %half : index
        scf.if %adds {
          %other = arith.addi %t, %half : index
          %u = memref.load %sums[%t] : !partial
          %v = memref.load %sums[%other] : !partial
          %both = arith.addf %u, %v : f32
          memref.store %both, %sums[%t] : !partial
        }
        gpu.barrier
      }
      %total = memref.load %sums[%c0] : !partial
      %mean = arith.divf %total, %length : f32
      gpu.barrier
      %square = scf.for %j = %t to %c1024 step %c256 iter_args(%old = %zero) -> f32 {
        %v = memref.load %cache[%j] : !cache
        %distance = arith.subf %v, %mean : f32
        %product = arith.mulf %distance, %distance : f32
        %new = arith.addf %old, %product : f32
        scf.yield %new : f32
      }
      memref.store %square, %squares[%t] : !partial
      gpu.barrier
      scf.for %level = %c0 to %c8 step %c1 {
        %half = arith.shrui %c128, %level : index
        %adds = arith.cmpi ult, %t, %half : index
        scf.if %adds {
          %other = arith.addi %t, %half : index
          %u = memref.load %squares[%t] : !partial
          %v = memref.load %squares[%other] : !partial
          %both = arith.addf %u, %v : f32
          memref.store %both, %squares[%t] : !partial
        }
        gpu.barrier
      }
      %isFirst = arith.cmpi eq, %t, %c0 : index
      scf.if %isFirst {
        %all = memref.load %squares[%c0] : !partial
        %variance = arith.divf %all, %length : f32
        memref.store %variance, %out[%row] : !column
      }
      gpu.barrier
    }
    gpu.return
  }
}

// Row i has i, 3i, i, 3i..., whose variance is the square of i.
func.func @main() -> i32 {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c6 = arith.constant 6 : index
  %c256 = arith.constant 256 : index
  %three = arith.constant 3.0 : f32
  %none = arith.constant 0 : i32
  %x = memref.alloc(%c6) : !matrix
  %out = memref.alloc(%c6) : !column
  affine.for %i = 0 to 6 {
    %integer = arith.index_cast %i : index to i32
    %low = arith.sitofp %integer : i32 to f32
    %high = arith.mulf %low, %three : f32
    affine.for %j = 0 to 1024 step 2 {
      affine.store %low, %x[%i, %j] : !matrix
      affine.store %high, %x[%i, %j + 1] : !matrix
    }
  }
  gpu.launch_func @kernels::@variance blocks in (%c2, %c1, %c1) threads in (%c256, %c1, %c1)
      args(%x : !matrix, %out : !column)
  %wrong = affine.for %i = 0 to 6 iter_args(%count = %none) -> i32 {
    %low = affine.load %x[%i, 0] : !matrix
    %expected = arith.mulf %low, %low : f32
    %actual = affine.load %out[%i] : !column
    %differs = arith.cmpf une, %expected, %actual : f32
    %one = arith.extui %differs : i1 to i32
    %next = arith.addi %count, %one : i32
    affine.yield %next : i32
  }
  return %wrong : i32
}
}
