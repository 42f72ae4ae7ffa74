// LLVM vectorizes a division by a broadcast only when it takes the views for separate objects.

// DEFINE: %{options} =
// DEFINE: %{optimize} = devmem-run %s --pipeline-options=%{options} --emit=llvm \
// DEFINE:   | mlir-translate --mlir-to-llvmir | clang -w -O3 -xir - -S -emit-llvm -o -
// REDEFINE: %{options} = separate-views=true
// RUN: %{optimize} | grep 'fdiv <[0-9]* x float>'
// Link-time optimization simplifies the code once more before it vectorizes.
// RUN: %{optimize} -flto=thin | opt -passes='thinlto<O3>' -S | grep 'fdiv <[0-9]* x float>'
// REDEFINE: %{options} = separate-views=false
// RUN: %{optimize} | grep fdiv | not grep 'x float>'

// RUN: devmem-run %s | grep -x 4

#each = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

func.func @write(%x: memref<64x256xf32>, %scales: memref<64xf32>) attributes {no_inline} {
  %two = arith.constant 2.0 : f32
  %eight = arith.constant 8.0 : f32
  linalg.fill ins(%eight : f32) outs(%x : memref<64x256xf32>)
  linalg.fill ins(%two : f32) outs(%scales : memref<64xf32>)
  return
}

func.func @main() -> f32 {
  %x = memref.alloc() : memref<64x256xf32>
  %scales = memref.alloc() : memref<64xf32>
  call @write(%x, %scales) : (memref<64x256xf32>, memref<64xf32>) -> ()
  %y = memref.alloc() : memref<64x256xf32>
  linalg.generic {indexing_maps = [#each, #row, #each], iterator_types = ["parallel", "parallel"]}
      ins(%x, %scales : memref<64x256xf32>, memref<64xf32>) outs(%y : memref<64x256xf32>) {
  ^bb0(%value: f32, %scale: f32, %out: f32):
    %scaled = arith.divf %value, %scale : f32
    linalg.yield %scaled : f32
  }
  %i = arith.constant 63 : index
  %last = memref.load %y[%i, %i] : memref<64x256xf32>
  return %last : f32
}
