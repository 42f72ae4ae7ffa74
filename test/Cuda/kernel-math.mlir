// Math that upstream lowers wrongly, or not at all, runs on the host and in kernels.

// REQUIRES: cuda-toolkit
// RUN: %{expect} %s devmem-run %s
// RUN: export CUDA_PATH=%{toolkit}
// RUN: %{expect} %s %{cuda-run} %s
// RUN: devmem-run --target=cuda --emit=pipeline %s | FileCheck %s
// CHECK-NOT: linalg.
// expect: 1.5 -15.625 -1

func.func @apply(%x: memref<1xf32>, %n: i64, %out: memref<3x1xf32>) {
  %four = arith.constant 4.0 : f32
  %minusOne = arith.constant -1.0 : f32
  %huge = arith.constant 4294967296 : i64
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
                  iterator_types = ["parallel", "parallel"]}
      ins(%x : memref<1xf32>) outs(%out : memref<3x1xf32>) {
  ^bb0(%a: f32, %old: f32):
    %i = linalg.index 0 : index
    %negated = arith.negf %a : f32
    %odd = arith.addi %huge, %n : i64
    %remainder = arith.remf %four, %a : f32
    %cube = math.fpowi %negated, %n : f32, i64
    %sign = math.fpowi %minusOne, %odd : f32, i64
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %isFirst = arith.cmpi eq, %i, %c0 : index
    %isSecond = arith.cmpi eq, %i, %c1 : index
    %later = arith.select %isSecond, %cube, %sign : f32
    %value = arith.select %isFirst, %remainder, %later : f32
    linalg.yield %value : f32
  }
  return
}

func.func @main() -> (f32, f32, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %value = arith.constant 2.5 : f32
  %three = arith.constant 3 : i64
  %x = memref.alloca() : memref<1xf32>
  %out = memref.alloca() : memref<3x1xf32>
  memref.store %value, %x[%c0] : memref<1xf32>
  call @apply(%x, %three, %out) : (memref<1xf32>, i64, memref<3x1xf32>) -> ()
  %a = memref.load %out[%c0, %c0] : memref<3x1xf32>
  %b = memref.load %out[%c1, %c0] : memref<3x1xf32>
  %c = memref.load %out[%c2, %c0] : memref<3x1xf32>
  return %a, %b, %c : f32, f32, f32
}
