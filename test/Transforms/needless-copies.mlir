// RUN: devmem-opt %s --devmem-split-lifetimes --devmem-elide-copies | FileCheck %s
// RUN: %S/Inputs/like-stock.sh %s
// RUN: %S/Inputs/like-stock.sh %s reorder=true

!m = memref<32x32xf32>
!half = memref<16x32xf32>
!low = memref<16x32xf32, strided<[32, 1]>>
!high = memref<16x32xf32, strided<[32, 1], offset: 512>>

func.func private @init(%m: memref<?xf32>, %seed: index) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%m : memref<?xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %n = affine.apply affine_map<(i)[s] -> ((i * 7 + s) mod 11)>(%i)[%seed]
    %word = arith.index_cast %n : index to i32
    %v = arith.sitofp %word : i32 to f32
    linalg.yield %v : f32
  }
  return
}

func.func private @show(%m: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %prime = arith.constant 16777619 : i32
  %n = memref.dim %m, %c0 : memref<?xf32>
  %hash = scf.for %i = %c0 to %n step %c1 iter_args(%h = %prime) -> i32 {
    %v = memref.load %m[%i] : memref<?xf32>
    %bits = arith.fptosi %v : f32 to i32
    %scaled = arith.muli %h, %prime : i32
    %next = arith.addi %scaled, %bits : i32
    scf.yield %next : i32
  }
  vector.print %hash : i32
  return
}

func.func private @showSquare(%m: !m) {
  %flat = memref.collapse_shape %m [[0, 1]] : !m into memref<1024xf32>
  %any = memref.cast %flat : memref<1024xf32> to memref<?xf32>
  call @show(%any) : (memref<?xf32>) -> ()
  return
}

// CHECK-LABEL: @case_concatenation
// CHECK: memref.alloc
// CHECK-NOT: memref.{{alloc\(|copy}}
// CHECK: return
func.func @case_concatenation(%x: !half) {
  %a = memref.alloc() : !half
  linalg.add ins(%x, %x : !half, !half) outs(%a : !half)
  %b = memref.alloc() : !half
  linalg.mul ins(%a, %x : !half, !half) outs(%b : !half)
  %both = memref.alloc() : !m
  %low = memref.subview %both[0, 0] [16, 32] [1, 1] : !m to !low
  memref.copy %a, %low : !half to !low
  %high = memref.subview %both[16, 0] [16, 32] [1, 1] : !m to !high
  memref.copy %b, %high : !half to !high
  %y = memref.alloca() : !m
  linalg.add ins(%both, %both : !m, !m) outs(%y : !m)
  call @showSquare(%y) : (!m) -> ()
  return
}

// The same part is written twice, and its first source is read after that.
// CHECK-LABEL: @case_part_is_replaced
// CHECK: memref.copy
// CHECK: return
func.func @case_part_is_replaced(%x: !half) {
  %a = memref.alloc() : !half
  linalg.add ins(%x, %x : !half, !half) outs(%a : !half)
  %both = memref.alloc() : !m
  %low = memref.subview %both[0, 0] [16, 32] [1, 1] : !m to !low
  memref.copy %a, %low : !half to !low
  linalg.mul ins(%x, %x : !half, !half) outs(%low : !low)
  %high = memref.subview %both[16, 0] [16, 32] [1, 1] : !m to !high
  linalg.add ins(%a, %x : !half, !half) outs(%high : !high)
  %y = memref.alloca() : !m
  linalg.add ins(%both, %both : !m, !m) outs(%y : !m)
  call @showSquare(%y) : (!m) -> ()
  return
}

// Each of two heads serves two queries.
// CHECK-LABEL: @case_repeated_heads
// CHECK-NOT: linalg.broadcast
// CHECK-NOT: memref.alloc() {{.*}}x16x32xf32>
// CHECK: return
func.func @case_repeated_heads(%p: memref<4x8x16xf32>, %v: memref<2x16x32xf32>) {
  %zero = arith.constant 0.0 : f32
  %repeated = memref.alloc() : memref<2x2x16x32xf32>
  linalg.broadcast ins(%v : memref<2x16x32xf32>) outs(%repeated : memref<2x2x16x32xf32>) dimensions = [1]
  %heads = memref.collapse_shape %repeated [[0, 1], [2], [3]] : memref<2x2x16x32xf32> into memref<4x16x32xf32>
  %y = memref.alloc() : memref<4x8x32xf32>
  linalg.fill ins(%zero : f32) outs(%y : memref<4x8x32xf32>)
  linalg.batch_matmul ins(%p, %heads : memref<4x8x16xf32>, memref<4x16x32xf32>) outs(%y : memref<4x8x32xf32>)
  %square = memref.collapse_shape %y [[0, 1], [2]] : memref<4x8x32xf32> into !m
  call @showSquare(%square) : (!m) -> ()
  return
}

// CHECK-LABEL: @case_transpose_into_reshape
// CHECK-NOT: linalg.transpose
// CHECK: return
func.func @case_transpose_into_reshape(%w: !m) {
  %buffer = memref.alloc() : memref<1024xf32>
  %t = memref.expand_shape %buffer [[0, 1]] output_shape [32, 32] : memref<1024xf32> into !m
  linalg.transpose ins(%w : !m) outs(%t : !m) permutation = [1, 0]
  %y = memref.alloc() : !m
  linalg.sub ins(%t, %w : !m, !m) outs(%y : !m)
  call @showSquare(%y) : (!m) -> ()
  return
}

// CHECK-LABEL: @case_update_of_donated
// CHECK-NOT: memref.{{alloc\(|copy}}
// CHECK: return
func.func @case_update_of_donated(%w: !m {devmem.donated_to = 0 : i64}, %g: !m) -> !m {
  %new = memref.alloc() : !m
  linalg.add ins(%w, %g : !m, !m) outs(%new : !m)
  memref.copy %new, %w : !m to !m
  return %w : !m
}

// The arguments may be the same memory, as they are here.
// CHECK-LABEL: @case_arguments_overlap
// CHECK: memref.alloc
// CHECK: memref.copy
// CHECK: return
func.func @case_arguments_overlap(%w: !m, %g: !m) {
  %new = memref.alloc() : !m
  linalg.transpose ins(%g : !m) outs(%new : !m) permutation = [1, 0]
  memref.copy %new, %w : !m to !m
  return
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %x_flat = memref.alloc() : memref<512xf32>
  %x_any = memref.cast %x_flat : memref<512xf32> to memref<?xf32>
  call @init(%x_any, %c1) : (memref<?xf32>, index) -> ()
  %x = memref.expand_shape %x_flat [[0, 1]] output_shape [16, 32]
      : memref<512xf32> into !half
  %w_flat = memref.alloc() : memref<1024xf32>
  %w_any = memref.cast %w_flat : memref<1024xf32> to memref<?xf32>
  call @init(%w_any, %c2) : (memref<?xf32>, index) -> ()
  %w = memref.expand_shape %w_flat [[0, 1]] output_shape [32, 32]
      : memref<1024xf32> into !m
  %g_flat = memref.alloc() : memref<1024xf32>
  %g_any = memref.cast %g_flat : memref<1024xf32> to memref<?xf32>
  call @init(%g_any, %c3) : (memref<?xf32>, index) -> ()
  %g = memref.expand_shape %g_flat [[0, 1]] output_shape [32, 32]
      : memref<1024xf32> into !m
  call @case_concatenation(%x) : (!half) -> ()
  call @case_part_is_replaced(%x) : (!half) -> ()
  %p = memref.expand_shape %x_flat [[0, 1, 2]] output_shape [4, 8, 16]
      : memref<512xf32> into memref<4x8x16xf32>
  %v = memref.expand_shape %w_flat [[0, 1, 2]] output_shape [2, 16, 32]
      : memref<1024xf32> into memref<2x16x32xf32>
  call @case_repeated_heads(%p, %v) : (memref<4x8x16xf32>, memref<2x16x32xf32>) -> ()
  call @case_transpose_into_reshape(%w) : (!m) -> ()
  %new = call @case_update_of_donated(%w, %g) : (!m, !m) -> !m
  call @showSquare(%new) : (!m) -> ()
  call @case_arguments_overlap(%g, %g) : (!m, !m) -> ()
  call @showSquare(%g) : (!m) -> ()
  return
}
