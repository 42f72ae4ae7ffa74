// What a capacity counts, at the least capacity that passes and one byte below it.

// RUN: split-file %s %t
// DEFINE: %{file} =
// DEFINE: %{need} =
// DEFINE: %{less} =
// DEFINE: %{tight} = devmem-opt %t/%{file}.mlir --devmem-memref-pipeline=capacity=1:%{need} -o /dev/null && \
// DEFINE:   not devmem-opt %t/%{file}.mlir --devmem-memref-pipeline=capacity=1:%{less} 2>&1 | grep "need %{need},"

// An indirect call holds what any function whose address is taken does.
// REDEFINE: %{file} = indirect
// REDEFINE: %{need} = 2048
// REDEFINE: %{less} = 2047
// RUN: %{tight}

//--- indirect.mlir
!t = memref<256xf32, 1>
func.func private @f(%in: memref<256xf32>) {
  %a = memref.alloc() : !t
  memref.copy %in, %a : memref<256xf32> to !t
  linalg.exp ins(%a : !t) outs(%in : memref<256xf32>)
  return
}
func.func @k(%in: memref<256xf32>) {
  %a = memref.alloc() : !t
  linalg.exp ins(%in : memref<256xf32>) outs(%a : !t)
  %f = func.constant @f : (memref<256xf32>) -> ()
  func.call_indirect %f(%in) : (memref<256xf32>) -> ()
  linalg.add ins(%a, %in : !t, memref<256xf32>) outs(%in : memref<256xf32>)
  return
}

// The type of a space's number does not matter, nor the module that a global is in.
// REDEFINE: %{file} = types
// REDEFINE: %{need} = 2048
// REDEFINE: %{less} = 2047
// RUN: %{tight}

//--- types.mlir
memref.global @a : memref<256xf32, 1 : i32> = uninitialized
module @inner {
  memref.global @b : memref<256xf32, 1> = uninitialized
  func.func @f() { return }
}

// Alignment leaves gaps.
// REDEFINE: %{file} = aligned
// REDEFINE: %{need} = 1536
// REDEFINE: %{less} = 1535
// RUN: %{tight}

//--- aligned.mlir
memref.global @a : memref<1xi8, 1> = uninitialized {alignment = 512}
memref.global @b : memref<1xi8, 1> = uninitialized {alignment = 512}
func.func @f() -> memref<1xi8, 1> {
  %result = memref.alloc() {alignment = 512} : memref<1xi8, 1>
  return %result : memref<1xi8, 1>
}

// A loop does not give its stack back.
// REDEFINE: %{file} = loop
// REDEFINE: %{need} = 8192
// REDEFINE: %{less} = 8191
// RUN: %{tight}

//--- loop.mlir
func.func @k(%out: memref<256xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %a = memref.alloca() : memref<256xf32, 1>
    %p = memref.extract_aligned_pointer_as_index %a : memref<256xf32, 1> -> index
    vector.print %p : index
    memref.copy %out, %a : memref<256xf32> to memref<256xf32, 1>
  }
  return
}

// A scope does.
// REDEFINE: %{file} = scopes
// REDEFINE: %{need} = 1024
// REDEFINE: %{less} = 1023
// RUN: %{tight}

//--- scopes.mlir
func.func @k(%out: memref<256xf32>) {
  memref.alloca_scope {
    %a = memref.alloca() : memref<256xf32, 1>
    %p = memref.extract_aligned_pointer_as_index %a : memref<256xf32, 1> -> index
    vector.print %p : index
  }
  memref.alloca_scope {
    %a = memref.alloca() : memref<256xf32, 1>
    %p = memref.extract_aligned_pointer_as_index %a : memref<256xf32, 1> -> index
    vector.print %p : index
  }
  return
}

// Only one arm allocates the result.
// REDEFINE: %{file} = arms
// REDEFINE: %{need} = 1024
// REDEFINE: %{less} = 1023
// RUN: %{tight}

//--- arms.mlir
!t = memref<256xf32, 1>
func.func @k(%in: memref<256xf32>, %p: i1) -> !t {
  %r = scf.if %p -> !t {
    %a = memref.alloc() : !t
    memref.copy %in, %a : memref<256xf32> to !t
    scf.yield %a : !t
  } else {
    %b = memref.alloc() : !t
    linalg.exp ins(%in : memref<256xf32>) outs(%b : !t)
    scf.yield %b : !t
  }
  return %r : !t
}

// Only one block does.
// REDEFINE: %{file} = returns
// REDEFINE: %{need} = 1024
// REDEFINE: %{less} = 1023
// RUN: %{tight}

//--- returns.mlir
!t = memref<256xf32, 1>
func.func @f(%flag: i1) -> !t {
  cf.cond_br %flag, ^a, ^b
^a:
  %a = memref.alloc() : !t
  return %a : !t
^b:
  %b = memref.alloc() : !t
  return %b : !t
}

// Buffers do not rotate through slots if that passes the capacity.
// REDEFINE: %{file} = carried
// REDEFINE: %{need} = 2048
// REDEFINE: %{less} = 2047
// RUN: %{tight}

//--- carried.mlir
!t = memref<256xf32, 1>
func.func private @mk(%x: !t) -> !t {
  %b = memref.alloc() : !t
  linalg.exp ins(%x : !t) outs(%b : !t)
  return %b : !t
}
func.func @k(%a: !t, %n: index) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %a) -> !t {
    %b = func.call @mk(%x) : (!t) -> !t
    scf.yield %b : !t
  }
  return %r : !t
}

// A dynamic buffer counts with the one that the last iteration left, and so does one on the stack.
// RUN: not devmem-run %t/growing.mlir --pipeline-options=capacity=1:1KiB 2>&1 | grep "need 1664, but capacity is 1024"
// RUN: devmem-run %t/growing.mlir --pipeline-options=capacity=1:1720
// RUN: not devmem-run %t/stack.mlir --pipeline-options=capacity=1:1KiB 2>&1 | grep "need 40000, but capacity is 1024"

//--- growing.mlir
!t = memref<?xf32, 1>
func.func @k(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %f = arith.constant 1.0 : f32
  %a = memref.alloc(%c1) : !t
  linalg.fill ins(%f : f32) outs(%a : !t)
  %r = scf.for %i = %c0 to %c8 step %c1 iter_args(%x = %a) -> !t {
    %m = arith.addi %n, %i : index
    %b = memref.alloc(%m) : !t
    linalg.fill ins(%f : f32) outs(%b : !t)
    %w = memref.load %x[%c0] : !t
    memref.store %w, %b[%c0] : !t
    %u = memref.load %b[%c1] : !t
    memref.store %u, %x[%c0] : !t
    %v = memref.load %x[%c0] : !t
    vector.print %v : f32
    scf.yield %b : !t
  }
  return
}
func.func @main() {
  %n = arith.constant 200 : index
  call @k(%n) : (index) -> ()
  return
}

//--- stack.mlir
func.func @k(%n: index) {
  %a = memref.alloca(%n) : memref<?xf32, 1>
  %address = memref.extract_aligned_pointer_as_index %a : memref<?xf32, 1> -> index
  vector.print %address : index
  return
}
func.func @main() {
  %n = arith.constant 10000 : index
  call @k(%n) : (index) -> ()
  return
}

// Promotion leaves the room that a dynamic buffer may need.
// RUN: devmem-run %t/resident.mlir --pipeline-options='capacity=1:1KiB promote=true' | grep -x 2.71828

//--- resident.mlir
func.func private @k(%n: index) {
  %c0 = arith.constant 0 : index
  %f = arith.constant 1.0 : f32
  %a = memref.alloc(%n) : memref<?xf32, 1>
  %b = memref.alloc() : memref<256xf32>
  linalg.fill ins(%f : f32) outs(%a : memref<?xf32, 1>)
  %s = memref.subview %b[0][%n][1] : memref<256xf32> to memref<?xf32, strided<[1]>>
  linalg.exp ins(%a : memref<?xf32, 1>) outs(%s : memref<?xf32, strided<[1]>>)
  %y = memref.load %b[%c0] : memref<256xf32>
  vector.print %y : f32
  return
}
memref.global "private" @n : memref<index> = dense<16>
func.func @main() {
  %global = memref.get_global @n : memref<index>
  %n = memref.load %global[] : memref<index>
  call @k(%n) : (index) -> ()
  return
}

// A result gets its space's alignment.
// RUN: devmem-opt %t/returns.mlir --devmem-memref-pipeline=capacity=1:1KiB:alignment=256 \
// RUN:   | grep -c "alignment = 256" | grep -x 2
