// A copy of a result keeps all that a program can see of the original.
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --pipeline-options=copy-results=false | FileCheck %s --match-full-lines
// RUN: devmem-opt %s --devmem-import | FileCheck %s --check-prefix=IR

!buf = memref<8xi32>
!half = memref<4xi32>
!odd = memref<4xi32, strided<[2], offset: 1>>

func.func private @filled(%v: i32) -> !buf {
  %m = memref.alloc() {alignment = 4096} : !buf
  linalg.fill ins(%v : i32) outs(%m : !buf)
  return %m : !buf
}

// IR-LABEL: func @aligned(
// IR: memref.alloc() {alignment = 4096
// IR-NEXT: memref.copy
func.func @aligned(%c: i1, %x: i32, %y: i32) -> !buf {
  %a = call @filled(%x) : (i32) -> !buf
  %b = call @filled(%y) : (i32) -> !buf
  %m = arith.select %c, %a, %b : !buf
  return %m : !buf
}

func.func private @front(%m: !buf) -> !half {
  %half = memref.reinterpret_cast %m to offset: [0], sizes: [4], strides: [1] : !buf to !half
  return %half : !half
}

// IR-LABEL: func @view(
// IR: memref.copy {{.*}} : memref<8xi32> to memref<8xi32>
func.func @view(%c: i1, %x: i32, %y: i32) -> !half {
  %a = call @filled(%x) : (i32) -> !buf
  %b = call @filled(%y) : (i32) -> !buf
  %m = arith.select %c, %a, %b : !buf
  %half = call @front(%m) : (!buf) -> !half
  return %half : !half
}

// The return does not know how much lies around this view.
// IR-LABEL: func @view_of_any_size(
// IR-NOT: memref.copy
func.func @view_of_any_size(%c: i1, %n: index, %x: i32) -> !half {
  %a = memref.alloc(%n) : memref<?xi32>
  %b = memref.alloc(%n) : memref<?xi32>
  %m = arith.select %c, %a, %b : memref<?xi32>
  linalg.fill ins(%x : i32) outs(%m : memref<?xi32>)
  %half = memref.reinterpret_cast %m to offset: [0], sizes: [4], strides: [1] : memref<?xi32> to !half
  return %half : !half
}

// IR-LABEL: func @other_space(
// IR-NOT: memref.copy
func.func @other_space(%c: i1) -> !buf {
  %a = memref.alloc() : !buf
  %b = memref.alloc() : !buf
  %m = arith.select %c, %a, %b : !buf
  %there = memref.memory_space_cast %m : !buf to memref<8xi32, 1>
  %back = memref.memory_space_cast %there : memref<8xi32, 1> to !buf
  return %back : !buf
}

// An outside caller must own its result, whose gaps are copied too.
// IR-LABEL: func @gaps(
// IR: memref.alloc() {alignment = 256
// IR: memref.copy {{.*}} : memref<8xi32> to memref<8xi32>
memref.global "private" @table : !buf = dense<1> {alignment = 256}
func.func @gaps() -> !odd {
  %table = memref.get_global @table : !buf
  %odd = memref.subview %table[1][4][2] : !buf to !odd
  return %odd : !odd
}

func.func private @print_beyond(%half: !half) {
  %c7 = arith.constant 7 : index
  %all = memref.reinterpret_cast %half to offset: [0], sizes: [8], strides: [1] : !half to !buf
  %v = memref.load %all[%c7] : !buf
  vector.print %v : i32
  return
}

// IR-LABEL: func @for_a_workspace(
func.func @for_a_workspace(%x: i32) -> !half attributes {devmem.caller_workspace} {
  %m = call @filled(%x) : (i32) -> !buf
  %half = call @front(%m) : (!buf) -> !half
  return %half : !half
}

func.func @dynamic_for_a_workspace(%n: index, %x: i32) -> memref<?xi32> attributes {devmem.caller_workspace} {
  %m = call @filled(%x) : (i32) -> !buf
  %part = memref.subview %m[0][%n][1] : !buf to memref<?xi32, strided<[1]>>
  %front = memref.cast %part : memref<?xi32, strided<[1]>> to memref<?xi32>
  return %front : memref<?xi32>
}

func.func @aligned_for_a_workspace(%c: i1, %x: i32) -> !buf attributes {devmem.caller_workspace} {
  %a = call @filled(%x) : (i32) -> !buf
  %b = call @filled(%x) : (i32) -> !buf
  %m = arith.select %c, %a, %b : !buf
  return %m : !buf
}

func.func private @print_misalignment(%m: !buf) {
  %c4096 = arith.constant 4096 : index
  %address = memref.extract_aligned_pointer_as_index %m : !buf -> index
  %excess = arith.remui %address, %c4096 : index
  vector.print %excess : index
  return
}

func.func @main() {
  %true = arith.constant true
  %c8 = arith.constant 8 : index
  %k2 = arith.constant 2 : i32
  %k3 = arith.constant 3 : i32
  %k4 = arith.constant 4 : i32
  %aligned = call @aligned(%true, %k2, %k3) : (i1, i32, i32) -> !buf
  // CHECK: 0
  call @print_misalignment(%aligned) : (!buf) -> ()
  %view = call @view(%true, %k2, %k3) : (i1, i32, i32) -> !half
  // CHECK-NEXT: 2
  call @print_beyond(%view) : (!half) -> ()
  %any = call @view_of_any_size(%true, %c8, %k3) : (i1, index, i32) -> !half
  // CHECK-NEXT: 3
  call @print_beyond(%any) : (!half) -> ()
  %half = call @for_a_workspace(%k4) : (i32) -> !half
  // CHECK-NEXT: 4
  call @print_beyond(%half) : (!half) -> ()
  %c4 = arith.constant 4 : index
  %dynamic = call @dynamic_for_a_workspace(%c4, %k2) : (index, i32) -> memref<?xi32>
  %static = memref.cast %dynamic : memref<?xi32> to !half
  // CHECK-NEXT: 2
  call @print_beyond(%static) : (!half) -> ()
  %passed = call @aligned_for_a_workspace(%true, %k4) : (i1, i32) -> !buf
  // CHECK-NEXT: 0
  call @print_misalignment(%passed) : (!buf) -> ()
  return
}
