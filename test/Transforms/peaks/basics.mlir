// RUN: %S/../Inputs/like-stock.sh %s | FileCheck %s --match-full-lines
// RUN: %S/../Inputs/like-stock.sh %s reorder=true
// RUN: %S/../Inputs/like-stock.sh %s 'reuse-results=false in-place=false'

// A buffer has 64 KiB. No op on `!any` works in place.
!any = memref<?xf32>
!row = memref<16384xf32>
!half = memref<8192xf32>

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

func.func private @step(%from: !row, %to: !row) {
  affine.for %i = 0 to 16384 {
    %v = affine.load %from[16383 - %i] : !row
    affine.store %v, %to[%i] : !row
  }
  return
}

// Each result takes the place of the gradient that dies into it.
// CHECK: case_results allocations=2 KiB=128
func.func @case_results(%w: !row) -> (!row, !row) {
  %g0 = memref.alloc() : !row
  call @step(%w, %g0) : (!row, !row) -> ()
  %g1 = memref.alloc() : !row
  call @step(%g0, %g1) : (!row, !row) -> ()
  %w0 = memref.alloc() {alignment = 64} : !row
  linalg.sub ins(%w, %g0 : !row, !row) outs(%w0 : !row)
  %w1 = memref.alloc() {alignment = 64} : !row
  linalg.add ins(%w, %g1 : !row, !row) outs(%w1 : !row)
  return %w0, %w1 : !row, !row
}

// CHECK-NEXT: case_dynamic_result allocations=1 KiB=64
func.func @case_dynamic_result(%w: !any) -> !any {
  %c0 = arith.constant 0 : index
  %n = memref.dim %w, %c0 : !any
  %square = memref.alloc(%n) : !any
  linalg.mul ins(%w, %w : !any, !any) outs(%square : !any)
  %sum = memref.alloc(%n) {alignment = 64} : !any
  linalg.add ins(%w, %square : !any, !any) outs(%sum : !any)
  return %sum : !any
}

// The result has room for no temporary, so one arena would be held beside it.
// CHECK-NEXT: case_two_arenas allocations=3 KiB=128
func.func @case_two_arenas(%w: !row) -> !half {
  %a = memref.alloc() : !row
  call @step(%w, %a) : (!row, !row) -> ()
  %b = memref.alloc() : !row
  call @step(%a, %b) : (!row, !row) -> ()
  %c = memref.alloc() : !row
  call @step(%b, %c) : (!row, !row) -> ()
  %result = memref.alloc() : !half
  affine.for %i = 0 to 8192 {
    %v = affine.load %c[%i * 2] : !row
    affine.store %v, %result[%i] : !half
  }
  return %result : !half
}

// Each state is computed in the place of the last.
// CHECK-NEXT: case_update_in_loop allocations=1 KiB=128
func.func @case_update_in_loop(%w: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %last = scf.for %i = %c0 to %c4 step %c1 iter_args(%state = %w) -> !row {
    %g = memref.alloc() : !row
    func.call @step(%state, %g) : (!row, !row) -> ()
    %next = memref.alloc() : !row
    linalg.add ins(%state, %g : !row, !row) outs(%next : !row)
    scf.yield %next : !row
  }
  call @showRow(%last) : (!row) -> ()
  return
}

// The old state is read after the new one is written.
// CHECK-NEXT: case_old_state_is_read allocations=1 KiB=128
func.func @case_old_state_is_read(%w: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %last = scf.for %i = %c0 to %c4 step %c1 iter_args(%state = %w) -> !row {
    %next = memref.alloc() : !row
    linalg.add ins(%state, %w : !row, !row) outs(%next : !row)
    func.call @showRow(%state) : (!row) -> ()
    scf.yield %next : !row
  }
  call @showRow(%last) : (!row) -> ()
  return
}

// Two slots for the state would be held beside both temporaries.
// CHECK-NEXT: case_no_room_to_rotate allocations={{[0-9]+}} KiB=192
func.func @case_no_room_to_rotate(%w: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %last = scf.for %i = %c0 to %c4 step %c1 iter_args(%state = %w) -> !row {
    %a = memref.alloc() : !row
    func.call @step(%state, %a) : (!row, !row) -> ()
    %b = memref.alloc() : !row
    func.call @step(%a, %b) : (!row, !row) -> ()
    %next = memref.alloc() : !row
    func.call @step(%b, %next) : (!row, !row) -> ()
    func.call @showRow(%state) : (!row) -> ()
    scf.yield %next : !row
  }
  call @showRow(%last) : (!row) -> ()
  return
}

func.func private @layer(%x: !row) -> !row {
  %a = memref.alloc() : !row
  call @step(%x, %a) : (!row, !row) -> ()
  %b = memref.alloc() : !row
  call @step(%a, %b) : (!row, !row) -> ()
  %y = memref.alloc() : !row
  call @step(%b, %y) : (!row, !row) -> ()
  return %y : !row
}

// The caller would hold the layer's result beside both of its temporaries.
// CHECK-NEXT: case_no_room_to_hand_up allocations={{[0-9]+}} KiB=128
func.func @case_no_room_to_hand_up(%w: !row) {
  %y = call @layer(%w) : (!row) -> !row
  call @showRow(%y) : (!row) -> ()
  return
}

func.func private @showRow(%m: !row) {
  %any = memref.cast %m : !row to !any
  call @show(%any) : (!any) -> ()
  return
}

func.func @main() {
  %seed = arith.constant 1 : index
  %w = memref.alloc() : !row
  %any = memref.cast %w : !row to !any
  call @init(%any, %seed) : (!any, index) -> ()
  %new:2 = call @case_results(%w) : (!row) -> (!row, !row)
  call @showRow(%new#0) : (!row) -> ()
  call @showRow(%new#1) : (!row) -> ()
  %sum = call @case_dynamic_result(%any) : (!any) -> !any
  call @show(%sum) : (!any) -> ()
  %half = call @case_two_arenas(%w) : (!row) -> !half
  %some = memref.cast %half : !half to !any
  call @show(%some) : (!any) -> ()
  call @case_update_in_loop(%w) : (!row) -> ()
  call @case_old_state_is_read(%w) : (!row) -> ()
  call @case_no_room_to_rotate(%w) : (!row) -> ()
  call @case_no_room_to_hand_up(%w) : (!row) -> ()
  return
}
