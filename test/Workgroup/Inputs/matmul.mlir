// C = relu(A * B + bias), in tiles of 64 x 64. Each of 16 x 16 threads sums 4 x 4 elements. The
// epilogue passes the tile through workgroup memory, so that neighbouring threads write neighbours.
// @main prints how many elements differ from the host's.

!a_tile = memref<64x32xf32, #gpu.address_space<workgroup>>
!b_tile = memref<32x64xf32, #gpu.address_space<workgroup>>
!c_tile = memref<64x64xf32, #gpu.address_space<workgroup>>
!bias_tile = memref<64xf32, #gpu.address_space<workgroup>>
!sums = memref<4x4xf32, #gpu.address_space<private>>
!matrix = memref<?x?xf32>
!row = memref<?xf32>

module attributes {gpu.container_module} {
gpu.module @kernels {
  gpu.func @matmul(%a: !matrix, %b: !matrix, %bias: !row, %c: !matrix)
      workgroup(%as: !a_tile, %bs: !b_tile, %cs: !c_tile, %biases: !bias_tile)
      private(%sums: !sums) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %c64 = arith.constant 64 : index
    %c256 = arith.constant 256 : index
    %c2048 = arith.constant 2048 : index
    %c4096 = arith.constant 4096 : index
    %zero = arith.constant 0.0 : f32
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %bx = gpu.block_id x
    %by = gpu.block_id y
    %t = affine.apply affine_map<()[x, y] -> (y * 16 + x)>()[%x, %y]
    %top = arith.muli %by, %c64 : index
    %left = arith.muli %bx, %c64 : index
    %depth = memref.dim %a, %c1 : !matrix
    affine.for %i = 0 to 4 {
      affine.for %j = 0 to 4 {
        affine.store %zero, %sums[%i, %j] : !sums
      }
    }
    scf.for %k0 = %c0 to %depth step %c32 {
      scf.for %e = %t to %c2048 step %c256 {
        %i, %k = affine.delinearize_index %e into (64, 32) : index, index
        %row = arith.addi %top, %i : index
        %column = arith.addi %k0, %k : index
        %v = memref.load %a[%row, %column] : !matrix
        memref.store %v, %as[%i, %k] : !a_tile
      }
      scf.for %e = %t to %c2048 step %c256 {
        %k, %j = affine.delinearize_index %e into (32, 64) : index, index
        %row = arith.addi %k0, %k : index
        %column = arith.addi %left, %j : index
        %v = memref.load %b[%row, %column] : !matrix
        memref.store %v, %bs[%k, %j] : !b_tile
      }
      gpu.barrier
      affine.for %k = 0 to 32 {
        affine.for %i = 0 to 4 {
          affine.for %j = 0 to 4 {
            %u = affine.load %as[%y * 4 + %i, %k] : !a_tile
            %v = affine.load %bs[%k, %x * 4 + %j] : !b_tile
            %old = affine.load %sums[%i, %j] : !sums
            %product = arith.mulf %u, %v : f32
            %new = arith.addf %old, %product : f32
            affine.store %new, %sums[%i, %j] : !sums
          }
        }
      }
      gpu.barrier
    }
    affine.for %i = 0 to 4 {
      affine.for %j = 0 to 4 {
        %sum = affine.load %sums[%i, %j] : !sums
        affine.store %sum, %cs[%y * 4 + %i, %x * 4 + %j] : !c_tile
      }
    }
    scf.for %j = %t to %c64 step %c256 {
      %column = arith.addi %left, %j : index
      %v = memref.load %bias[%column] : !row
      memref.store %v, %biases[%j] : !bias_tile
    }
    gpu.barrier
    scf.for %e = %t to %c4096 step %c256 {
      %i, %j = affine.delinearize_index %e into (64, 64) : index, index
      %sum = memref.load %cs[%i, %j] : !c_tile
      %shift = memref.load %biases[%j] : !bias_tile
      %shifted = arith.addf %sum, %shift : f32
      %v = arith.maximumf %shifted, %zero : f32
      %row = arith.addi %top, %i : index
      %column = arith.addi %left, %j : index
      memref.store %v, %c[%row, %column] : !matrix
    }
    gpu.return
  }
}

// Small integers, whose sums are exact.
func.func private @entry(%i: index, %j: index) -> f32 {
  %n = affine.apply affine_map<(i, j) -> ((i * 7 + j * 3) mod 11 - 5)>(%i, %j)
  %integer = arith.index_cast %n : index to i32
  %v = arith.sitofp %integer : i32 to f32
  return %v : f32
}

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %zero = arith.constant 0.0 : f32
  %none = arith.constant 0 : i32
  %a = memref.alloc(%c64, %c64) : !matrix
  %b = memref.alloc(%c64, %c128) : !matrix
  %bias = memref.alloc(%c128) : !row
  %c = memref.alloc(%c64, %c128) : !matrix
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 128 {
      %v = func.call @entry(%i, %j) : (index, index) -> f32
      affine.store %v, %a[%j mod 64, %i] : !matrix
      affine.store %v, %b[%i, %j] : !matrix
      affine.store %v, %bias[%j] : !row
    }
  }
  gpu.launch_func @kernels::@matmul blocks in (%c2, %c1, %c1) threads in (%c16, %c16, %c1)
      args(%a : !matrix, %b : !matrix, %bias : !row, %c : !matrix)
  %wrong = affine.for %e = 0 to 8192 iter_args(%count = %none) -> i32 {
    %shift = affine.load %bias[%e mod 128] : !row
    %sum = affine.for %k = 0 to 64 iter_args(%old = %shift) -> f32 {
      %u = affine.load %a[%e floordiv 128, %k] : !matrix
      %v = affine.load %b[%k, %e mod 128] : !matrix
      %product = arith.mulf %u, %v : f32
      %new = arith.addf %old, %product : f32
      affine.yield %new : f32
    }
    %expected = arith.maximumf %sum, %zero : f32
    %actual = affine.load %c[%e floordiv 128, %e mod 128] : !matrix
    %differs = arith.cmpf une, %expected, %actual : f32
    %one = arith.extui %differs : i1 to i32
    %next = arith.addi %count, %one : i32
    affine.yield %next : i32
  }
  return %wrong : i32
}
}
