// RUN: rm -rf %t && split-file %s %t

// An op that carries values from row to row keeps its whole buffer.
// RUN: devmem-run %t/scan.mlir --fit=min | grep -x 16384
// RUN: devmem-run %t/scan.mlir --fit=min --extra-work=0 | grep -x 16384

// The counters of a named op survive printing.
// RUN: devmem-run %t/random.mlir --target=stock > %t/expected
// RUN: devmem-opt %t/random.mlir --devmem-fit=fit=min | devmem-run | diff - %t/expected

// Each iteration takes more of the stack, unless a scope gives it back.
// RUN: not devmem-run %t/stack.mlir --fit=16KiB 2>&1 | FileCheck %s
// RUN: sed 's|// SCOPE ||' %t/stack.mlir | devmem-run --fit=16KiB
// CHECK: the least peak that was reached is 1048576 bytes

//--- scan.mlir
// a[i+1] = a[i] + 1 row by row; r[i] sums row i+1. %a is scratch.
func.func @main() -> f32 {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %c127 = arith.constant 127 : index
  %r = memref.alloc() : memref<128xf32>
  linalg.fill ins(%zero : f32) outs(%r : memref<128xf32>)
  %a = memref.alloc() : memref<129x128xf32>
  linalg.fill ins(%zero : f32) outs(%a : memref<129x128xf32>)
  %lo = memref.subview %a[0, 0] [128, 128] [1, 1] : memref<129x128xf32> to memref<128x128xf32, strided<[128, 1]>>
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i + 1, j)>, affine_map<(i, j) -> (i)>],
                  iterator_types = ["reduction", "reduction"]}
      ins(%lo : memref<128x128xf32, strided<[128, 1]>>) outs(%a, %r : memref<129x128xf32>, memref<128xf32>) {
  ^bb0(%prev: f32, %next: f32, %sum: f32):
    %s = arith.addf %prev, %one : f32
    %q = arith.addf %s, %sum : f32
    linalg.yield %s, %q : f32, f32
  }
  %v = memref.load %r[%c127] : memref<128xf32>
  return %v : f32
}

//--- random.mlir
func.func @main() -> f32 {
  %zero = arith.constant 0.0 : f32
  %lo = arith.constant 0.0 : f64
  %hi = arith.constant 1.0 : f64
  %seed = arith.constant 42 : i32
  %c127 = arith.constant 127 : index
  %r = memref.alloc() : memref<128xf32>
  linalg.fill ins(%zero : f32) outs(%r : memref<128xf32>)
  %t = memref.alloc() : memref<128x128xf32>
  linalg.fill_rng_2d ins(%lo, %hi, %seed : f64, f64, i32) outs(%t : memref<128x128xf32>)
  linalg.reduce { arith.addf } ins(%t : memref<128x128xf32>) outs(%r : memref<128xf32>) dimensions = [1]
  %v = memref.load %r[%c127] : memref<128xf32>
  return %v : f32
}

//--- stack.mlir
func.func @main() {
  %one = arith.constant 1.0 : f32
  affine.for %i = 0 to 128 {
    // SCOPE memref.alloca_scope {
    %b = memref.alloca() : memref<2048xf32>
    affine.store %one, %b[%i] : memref<2048xf32>
    // SCOPE }
  }
  return
}
