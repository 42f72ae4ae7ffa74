// O = softmax(Q * K^T) * V, for 32 queries a workgroup, in one pass over tiles of 32 keys. Each
// thread keeps one query's running maximum, sum and output. The scores are integers and the base is 2,
// so that it needs no math library.
// @main prints how many elements differ from the host's.

!tile = memref<32x64xf32, #gpu.address_space<workgroup>>
!scores = memref<32x32xf32, #gpu.address_space<workgroup>>
!own = memref<64xf32, #gpu.address_space<private>>
!matrix = memref<?x64xf32>

// 2 to the power of an integer from -126 to 127.
func.func private @exp2(%x: f32) -> f32 {
  %bias = arith.constant 127 : i32
  %c23 = arith.constant 23 : i32
  %n = arith.fptosi %x : f32 to i32
  %exponent = arith.addi %n, %bias : i32
  %bits = arith.shli %exponent, %c23 : i32
  %power = arith.bitcast %bits : i32 to f32
  return %power : f32
}

func.func private @attention(%q: !matrix, %k: !matrix, %v: !matrix, %o: !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %queries = memref.dim %q, %c0 : !matrix
  %keys = memref.dim %k, %c0 : !matrix
  %blocks = arith.divui %queries, %c32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
      threads(%t, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1)
      workgroup(%qs: !tile, %ks: !tile, %vs: !tile, %ss: !scores, %os: !tile)
      private(%output: !own) {
    %zero = arith.constant 0.0 : f32
    %lowest = arith.constant -64.0 : f32
    %c64 = arith.constant 64 : index
    %top = arith.muli %bx, %c32 : index
    scf.for %i = %c0 to %c32 step %c1 {
      %row = arith.addi %top, %i : index
      scf.for %d = %t to %c64 step %sx {
        %x = memref.load %q[%row, %d] : !matrix
        memref.store %x, %qs[%i, %d] : !tile
      }
    }
    scf.for %d = %c0 to %c64 step %c1 {
      memref.store %zero, %output[%d] : !own
    }
    %last, %total = scf.for %j0 = %c0 to %keys step %c32
        iter_args(%maximum = %lowest, %sum = %zero) -> (f32, f32) {
      scf.for %j = %c0 to %c32 step %c1 {
        %row = arith.addi %j0, %j : index
        scf.for %d = %t to %c64 step %sx {
          %x = memref.load %k[%row, %d] : !matrix
          memref.store %x, %ks[%j, %d] : !tile
        }
      }
      gpu.barrier
      scf.for %i = %c0 to %c32 step %c1 {
        %score = scf.for %d = %c0 to %c64 step %c1 iter_args(%old = %zero) -> f32 {
          %x = memref.load %qs[%i, %d] : !tile
          %y = memref.load %ks[%t, %d] : !tile
          %product = arith.mulf %x, %y : f32
          %new = arith.addf %old, %product : f32
          scf.yield %new : f32
        }
        memref.store %score, %ss[%i, %t] : !scores
      }
      gpu.barrier
      scf.for %j = %c0 to %c32 step %c1 {
        %row = arith.addi %j0, %j : index
        scf.for %d = %t to %c64 step %sx {
          %x = memref.load %v[%row, %d] : !matrix
          memref.store %x, %vs[%j, %d] : !tile
        }
      }
      %higher = scf.for %j = %c0 to %c32 step %c1 iter_args(%old = %maximum) -> f32 {
        %score = memref.load %ss[%t, %j] : !scores
        %new = arith.maximumf %old, %score : f32
        scf.yield %new : f32
      }
      %drop = arith.subf %maximum, %higher : f32
      %scale = func.call @exp2(%drop) : (f32) -> f32
      %scaled = arith.mulf %sum, %scale : f32
      %larger = scf.for %j = %c0 to %c32 step %c1 iter_args(%old = %scaled) -> f32 {
        %score = memref.load %ss[%t, %j] : !scores
        %below = arith.subf %score, %higher : f32
        %weight = func.call @exp2(%below) : (f32) -> f32
        memref.store %weight, %ss[%t, %j] : !scores
        %new = arith.addf %old, %weight : f32
        scf.yield %new : f32
      }
      gpu.barrier
      scf.for %d = %c0 to %c64 step %c1 {
        %before = memref.load %output[%d] : !own
        %start = arith.mulf %before, %scale : f32
        %after = scf.for %j = %c0 to %c32 step %c1 iter_args(%old = %start) -> f32 {
          %weight = memref.load %ss[%t, %j] : !scores
          %x = memref.load %vs[%j, %d] : !tile
          %product = arith.mulf %weight, %x : f32
          %new = arith.addf %old, %product : f32
          scf.yield %new : f32
        }
        memref.store %after, %output[%d] : !own
      }
      gpu.barrier
      scf.yield %higher, %larger : f32, f32
    }
    gpu.barrier
    scf.for %d = %c0 to %c64 step %c1 {
      %x = memref.load %output[%d] : !own
      %y = arith.divf %x, %total : f32
      memref.store %y, %os[%t, %d] : !tile
    }
    gpu.barrier
    scf.for %i = %c0 to %c32 step %c1 {
      %row = arith.addi %top, %i : index
      scf.for %d = %t to %c64 step %sx {
        %x = memref.load %os[%i, %d] : !tile
        memref.store %x, %o[%row, %d] : !matrix
      }
    }
    gpu.terminator
  }
  return
}

// -1, 0 or 1.
func.func private @fill(%m: !matrix, %seed: index) {
  affine.for %i = 0 to 64 {
    affine.for %d = 0 to 64 {
      %n = affine.apply affine_map<(i, d)[s] -> ((i * 37 + d * s) mod 101 mod 3 - 1)>(%i, %d)[%seed]
      %integer = arith.index_cast %n : index to i32
      %x = arith.sitofp %integer : i32 to f32
      affine.store %x, %m[%i, %d] : !matrix
    }
  }
  return
}

func.func @main() -> i32 {
  %c5 = arith.constant 5 : index
  %c17 = arith.constant 17 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  %tolerance = arith.constant 1.0e-10 : f32
  %none = arith.constant 0 : i32
  %q = memref.alloc(%c64) : !matrix
  %k = memref.alloc(%c64) : !matrix
  %v = memref.alloc(%c64) : !matrix
  %o = memref.alloc(%c64) : !matrix
  call @fill(%q, %c5) : (!matrix, index) -> ()
  call @fill(%k, %c17) : (!matrix, index) -> ()
  call @fill(%v, %c64) : (!matrix, index) -> ()
  call @attention(%q, %k, %v, %o) : (!matrix, !matrix, !matrix, !matrix) -> ()
  %wrong = affine.for %e = 0 to 4096 iter_args(%count = %none) -> i32 {
    %sums:2 = affine.for %j = 0 to 64 iter_args(%weights = %zero, %values = %zero) -> (f32, f32) {
      %score = affine.for %d = 0 to 64 iter_args(%old = %zero) -> f32 {
        %x = affine.load %q[%e floordiv 64, %d] : !matrix
        %y = affine.load %k[%j, %d] : !matrix
        %product = arith.mulf %x, %y : f32
        %new = arith.addf %old, %product : f32
        affine.yield %new : f32
      }
      %weight = func.call @exp2(%score) : (f32) -> f32
      %x = affine.load %v[%j, %e mod 64] : !matrix
      %product = arith.mulf %weight, %x : f32
      %a = arith.addf %weights, %weight : f32
      %b = arith.addf %values, %product : f32
      affine.yield %a, %b : f32, f32
    }
    %expected = arith.divf %sums#1, %sums#0 : f32
    %actual = affine.load %o[%e floordiv 64, %e mod 64] : !matrix
    %error = arith.subf %expected, %actual : f32
    %square = arith.mulf %error, %error : f32
    %differs = arith.cmpf ugt, %square, %tolerance : f32
    %one = arith.extui %differs : i1 to i32
    %next = arith.addi %count, %one : i32
    affine.yield %next : i32
  }
  return %wrong : i32
}
