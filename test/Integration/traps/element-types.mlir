// RUN: %S/../Inputs/check.sh %s

// An element occupies its LLVM allocation size, not its bit width: i1 takes 1 byte, i24 4,
// vector<3xf32> 16, vector<2x3xf32> 32, f80 16. All buffers are live together, and both ends
// of each are read, so an undersized slot is seen in any order of placement.
// expect: 1
// expect: 1
// expect: 70000
// expect: 70000
// expect: 5
// expect: 5
// expect: 5000000000
// expect: 5000000000
// expect: ( 1.5, 1.5, 1.5 )
// expect: ( 1.5, 1.5, 1.5 )
// expect: ( ( 2.5, 2.5, 2.5 ), ( 2.5, 2.5, 2.5 ) )
// expect: ( ( 2.5, 2.5, 2.5 ), ( 2.5, 2.5, 2.5 ) )
// expect: 3.5
// expect: 3.5
// expect: 4.5
// expect: 4.5
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1023 = arith.constant 1023 : index
  %c1024 = arith.constant 1024 : index
  %bit_value = arith.constant true
  %odd_value = arith.constant 70000 : i24
  %nibble_value = arith.constant 5 : i4
  %size_value = arith.constant 5000000000 : index
  %triple_value = arith.constant dense<1.5> : vector<3xf32>
  %tile_value = arith.constant dense<2.5> : vector<2x3xf32>
  %long_value = arith.constant 3.5 : f80
  %pair_value = complex.constant [0.5, 4.5] : complex<f64>
  %bit = memref.alloc() : memref<1024xi1>
  %odd = memref.alloc() : memref<1024xi24>
  %nibble = memref.alloc() : memref<1024xi4>
  %size = memref.alloc() : memref<1024xindex>
  %triple = memref.alloc() : memref<1024xvector<3xf32>>
  %tile = memref.alloc() : memref<1024xvector<2x3xf32>>
  %long = memref.alloc() : memref<1024xf80>
  %pair = memref.alloc() : memref<1024xcomplex<f64>>
  scf.for %i = %c0 to %c1024 step %c1 {
    memref.store %bit_value, %bit[%i] : memref<1024xi1>
    memref.store %odd_value, %odd[%i] : memref<1024xi24>
    memref.store %nibble_value, %nibble[%i] : memref<1024xi4>
    memref.store %size_value, %size[%i] : memref<1024xindex>
    memref.store %triple_value, %triple[%i] : memref<1024xvector<3xf32>>
    memref.store %tile_value, %tile[%i] : memref<1024xvector<2x3xf32>>
    memref.store %long_value, %long[%i] : memref<1024xf80>
    memref.store %pair_value, %pair[%i] : memref<1024xcomplex<f64>>
  }
  scf.for %i = %c0 to %c1024 step %c1023 {
    %v = memref.load %bit[%i] : memref<1024xi1>
    vector.print %v : i1
  }
  scf.for %i = %c0 to %c1024 step %c1023 {
    %v = memref.load %odd[%i] : memref<1024xi24>
    vector.print %v : i24
  }
  scf.for %i = %c0 to %c1024 step %c1023 {
    %v = memref.load %nibble[%i] : memref<1024xi4>
    vector.print %v : i4
  }
  scf.for %i = %c0 to %c1024 step %c1023 {
    %v = memref.load %size[%i] : memref<1024xindex>
    vector.print %v : index
  }
  scf.for %i = %c0 to %c1024 step %c1023 {
    %v = memref.load %triple[%i] : memref<1024xvector<3xf32>>
    vector.print %v : vector<3xf32>
  }
  scf.for %i = %c0 to %c1024 step %c1023 {
    %v = memref.load %tile[%i] : memref<1024xvector<2x3xf32>>
    vector.print %v : vector<2x3xf32>
  }
  scf.for %i = %c0 to %c1024 step %c1023 {
    %v = memref.load %long[%i] : memref<1024xf80>
    %w = arith.truncf %v : f80 to f64
    vector.print %w : f64
  }
  scf.for %i = %c0 to %c1024 step %c1023 {
    %v = memref.load %pair[%i] : memref<1024xcomplex<f64>>
    %w = complex.im %v : complex<f64>
    vector.print %w : f64
  }
  return
}
