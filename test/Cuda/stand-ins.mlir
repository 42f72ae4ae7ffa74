// A program cannot tell that a kernel was given a copy of host memory.

// RUN: %{expect} %s %{cuda-run} %s
// RUN: %{expect} %s devmem-run --target=memref %s
// RUN: devmem-run --target=cuda %s --plan=false --emit=pipeline | FileCheck %s

func.func @widens(%part: memref<2xi32>) {
  %one = arith.constant 1 : i32
  linalg.fill ins(%one : i32) outs(%part : memref<2xi32>)
  call @print_last(%part) : (memref<2xi32>) -> ()
  return
}

func.func private @print_last(%part: memref<2xi32>) {
  %last = arith.constant 399 : index
  %whole = memref.reinterpret_cast %part to offset: [0], sizes: [400], strides: [1]
      : memref<2xi32> to memref<400xi32>
  %value = memref.load %whole[%last] : memref<400xi32>
  vector.print %value : i32
  return
}

func.func @unranked(%ranked: memref<400xi32>, %same: memref<*xi32>) {
  %c5 = arith.constant 5 : index
  %two = arith.constant 2 : i32
  linalg.fill ins(%two : i32) outs(%ranked : memref<400xi32>)
  %again = memref.cast %same : memref<*xi32> to memref<400xi32>
  %value = memref.load %again[%c5] : memref<400xi32>
  vector.print %value : i32
  return
}

// CHECK-LABEL: func.func @assumes
// CHECK: %[[ALIGNMENT:.*]] = llvm.mlir.constant(4096 : i64)
// CHECK: llvm.call @__devmem_pool_alloc({{.*}}, %[[ALIGNMENT]],
// CHECK: call @assumes_body
func.func @assumes(%buffer: memref<400xi32>) {
  %three = arith.constant 3 : i32
  %aligned = memref.assume_alignment %buffer, 4096 : memref<400xi32>
  linalg.fill ins(%three : i32) outs(%aligned : memref<400xi32>)
  return
}

func.func @main() {
  %seven = arith.constant 7 : i32
  %buffer = memref.alloc() {alignment = 4096} : memref<400xi32>
  linalg.fill ins(%seven : i32) outs(%buffer : memref<400xi32>)
  %part = memref.reinterpret_cast %buffer to offset: [0], sizes: [2], strides: [1]
      : memref<400xi32> to memref<2xi32>
// expect: 7
  call @widens(%part) : (memref<2xi32>) -> ()
  %same = memref.cast %buffer : memref<400xi32> to memref<*xi32>
// expect: 2
  call @unranked(%buffer, %same) : (memref<400xi32>, memref<*xi32>) -> ()
  call @assumes(%buffer) : (memref<400xi32>) -> ()
// expect: 3
  call @print_last(%part) : (memref<2xi32>) -> ()

  %c2 = arith.constant 2 : index
  %stack = memref.alloca() : memref<4xi32>
  %global = memref.memory_space_cast %stack : memref<4xi32> to memref<4xi32, 1>
  linalg.fill ins(%seven : i32) outs(%stack : memref<4xi32>)
  linalg.add ins(%stack, %stack : memref<4xi32>, memref<4xi32>) outs(%global : memref<4xi32, 1>)
// expect: 14
  %sum = memref.load %stack[%c2] : memref<4xi32>
  vector.print %sum : i32
  return
}
