// RUN: devmem-opt %s --devmem-import --devmem-plan | FileCheck %s
// RUN: devmem-opt %s --devmem-import --devmem-plan=in-place=false | FileCheck %s --check-prefix=OFF
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --check-prefix=OUT --match-full-lines

!buf = memref<8x8xi32>
#same = affine_map<(i, j) -> (i, j)>
#swap = affine_map<(i, j) -> (j, i)>
#elementwise = {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}

// Sets [i, j] to 8i + j.
func.func private @count(%m: !buf) {
  linalg.generic {indexing_maps = [#same], iterator_types = ["parallel", "parallel"]} outs(%m : !buf) {
  ^bb0(%o: i32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %n = affine.apply affine_map<(i, j) -> (8 * i + j)>(%i, %j)
    %v = arith.index_cast %n : index to i32
    linalg.yield %v : i32
  }
  return
}
func.func private @show(%m: !buf) {
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %v = memref.load %m[%c7, %c1] : !buf
  vector.print %v : i32
  return
}

// CHECK-LABEL: @chain
// CHECK: devmem.alloc {{.*}} : memref<256xi8>
// CHECK-NOT: memref.copy
// OFF-LABEL: @chain
// OFF: devmem.alloc {{.*}} : memref<512xi8>
// OFF: memref.copy
// OUT: 114
func.func @chain() {
  %a = memref.alloc() : !buf
  call @count(%a) : (!buf) -> ()
  %float = memref.alloc() : memref<8x8xf32>
  linalg.copy ins(%a : !buf) outs(%float : memref<8x8xf32>)
  %b = memref.alloc() : !buf
  linalg.add ins(%float, %float : memref<8x8xf32>, memref<8x8xf32>) outs(%float : memref<8x8xf32>)
  linalg.copy ins(%float : memref<8x8xf32>) outs(%b : !buf)
  %c = memref.alloc() : !buf
  memref.copy %b, %c : !buf to !buf
  call @show(%c) : (!buf) -> ()
  return
}

// CHECK-LABEL: @also_read_transposed
// CHECK: devmem.alloc {{.*}} : memref<512xi8>
// OUT-NEXT: 72
func.func @also_read_transposed() {
  %a = memref.alloc() : !buf
  call @count(%a) : (!buf) -> ()
  %b = memref.alloc() : !buf
  linalg.generic {indexing_maps = [#same, #swap, #same], iterator_types = ["parallel", "parallel"]}
      ins(%a, %a : !buf, !buf) outs(%b : !buf) {
  ^bb0(%x: i32, %y: i32, %o: i32):
    %sum = arith.addi %x, %y : i32
    linalg.yield %sum : i32
  }
  call @show(%b) : (!buf) -> ()
  return
}

// CHECK-LABEL: @read_by_the_body
// CHECK: devmem.alloc {{.*}} : memref<512xi8>
// OUT-NEXT: 58
func.func @read_by_the_body() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : !buf
  call @count(%a) : (!buf) -> ()
  %b = memref.alloc() : !buf
  linalg.generic #elementwise ins(%a : !buf) outs(%b : !buf) {
  ^bb0(%x: i32, %o: i32):
    %y = memref.load %a[%c0, %c1] : !buf
    %sum = arith.addi %x, %y : i32
    linalg.yield %sum : i32
  }
  call @show(%b) : (!buf) -> ()
  return
}

// CHECK-LABEL: @wider_elements
// CHECK: devmem.alloc {{.*}} : memref<320xi8>
// OUT-NEXT: 57
func.func @wider_elements() {
  %a = memref.alloc() : !buf
  call @count(%a) : (!buf) -> ()
  %narrow = memref.alloc() : memref<8x8xi8>
  linalg.copy ins(%a : !buf) outs(%narrow : memref<8x8xi8>)
  %b = memref.alloc() : !buf
  linalg.copy ins(%narrow : memref<8x8xi8>) outs(%b : !buf)
  call @show(%b) : (!buf) -> ()
  return
}

// The input is needed again in the next iteration.
// CHECK-LABEL: @in_a_loop
// CHECK: devmem.alloc {{.*}} : memref<512xi8>
// OUT-NEXT: 114
// OUT-NEXT: 114
func.func @in_a_loop() {
  %a = memref.alloc() : !buf
  call @count(%a) : (!buf) -> ()
  affine.for %i = 0 to 2 {
    %b = memref.alloc() : !buf
    linalg.add ins(%a, %a : !buf, !buf) outs(%b : !buf)
    func.call @show(%b) : (!buf) -> ()
  }
  return
}

// The body of a map may read its output too.
// OUT-NEXT: 77
func.func @map_reads_its_output() {
  %k20 = arith.constant 20 : i32
  %a = memref.alloc() : !buf
  %b = memref.alloc() : !buf
  call @count(%a) : (!buf) -> ()
  linalg.fill ins(%k20 : i32) outs(%b : !buf)
  linalg.map ins(%a : !buf) outs(%b : !buf) (%x: i32, %old: i32) {
    %sum = arith.addi %x, %old : i32
    linalg.yield %sum : i32
  }
  call @show(%b) : (!buf) -> ()
  return
}

// Rows of 7 go to rows of 8, although both types have the identity layout.
// OUT-NEXT: 43
!rows = memref<?x?xi32>
func.func @other_row_length(%short: index, %long: index) {
  %a = memref.alloc() : !buf
  %b = memref.alloc() : !buf
  call @count(%a) : (!buf) -> ()
  %from = memref.reinterpret_cast %a to offset: [0], sizes: [%short, %short], strides: [%short, 1] : !buf to !rows
  %to = memref.reinterpret_cast %b to offset: [0], sizes: [%short, %short], strides: [%long, 1] : !buf to !rows
  linalg.copy ins(%from : !rows) outs(%to : !rows)
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %v = memref.load %b[%c6, %c1] : !buf
  vector.print %v : i32
  return
}

// The second input may be the first, which the op then reads out of step.
// OUT-NEXT: 72
#mixed = {indexing_maps = [#same, #swap, #same], iterator_types = ["parallel", "parallel"]}
func.func @chosen_input(%same: i1) {
  %a = memref.alloc() : !buf
  %b = memref.alloc() : !buf
  call @count(%a) : (!buf) -> ()
  call @count(%b) : (!buf) -> ()
  %either = arith.select %same, %a, %b : !buf
  %sum = memref.alloc() : !buf
  linalg.generic #mixed ins(%a, %either : !buf, !buf) outs(%sum : !buf) {
  ^bb0(%x: i32, %y: i32, %o: i32):
    %v = arith.addi %x, %y : i32
    linalg.yield %v : i32
  }
  call @show(%sum) : (!buf) -> ()
  return
}

// An input that was chosen before the other was allocated cannot be it.
// CHECK-LABEL: @chosen_earlier
// CHECK: devmem.alloc {{.*}} memref<256xi8>
// OUT-NEXT: 72
func.func @chosen_earlier(%first: i1) {
  %p = memref.alloca() : !buf
  %q = memref.alloca() : !buf
  call @count(%p) : (!buf) -> ()
  %either = arith.select %first, %p, %q : !buf
  %a = memref.alloc() : !buf
  call @count(%a) : (!buf) -> ()
  %sum = memref.alloc() : !buf
  linalg.generic #mixed ins(%a, %either : !buf, !buf) outs(%sum : !buf) {
  ^bb0(%x: i32, %y: i32, %o: i32):
    %v = arith.addi %x, %y : i32
    linalg.yield %v : i32
  }
  call @show(%sum) : (!buf) -> ()
  return
}

func.func @main() {
  call @chain() : () -> ()
  call @also_read_transposed() : () -> ()
  call @read_by_the_body() : () -> ()
  call @wider_elements() : () -> ()
  call @in_a_loop() : () -> ()
  call @map_reads_its_output() : () -> ()
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  call @other_row_length(%c7, %c8) : (index, index) -> ()
  %true = arith.constant true
  call @chosen_input(%true) : (i1) -> ()
  call @chosen_earlier(%true) : (i1) -> ()
  return
}
