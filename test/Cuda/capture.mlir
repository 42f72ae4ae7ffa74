// A function on its caller's stream can be captured, and the graph keeps its memory.

// DEFINE: %{pool} =
// DEFINE: %{check} = devmem-opt %s --devmem-cuda-pipeline=pool=%{pool} | %{to-nvvm} \
// DEFINE:   | mlir-translate --mlir-to-llvmir > %t.ll \
// DEFINE:   && %{cc} %t.ll %S/Inputs/capture.c %{cuda} -o %t && %{expect} %s %t
// REDEFINE: %{pool} = caching
// RUN: %{check}
// REDEFINE: %{pool} = native
// RUN: %{check}
// expect: 20

!words = memref<4xi32>
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @add(%to: !words, %x: !words) kernel {
      %i = gpu.thread_id x
      %a = memref.load %to[%i] : !words
      %b = memref.load %x[%i] : !words
      %y = arith.addi %a, %b : i32
      memref.store %y, %to[%i] : !words
      gpu.return
    }
  }
  func.func @step(%handle: i64, %sum: !words {devmem.scope = #devmem.scope<managed>}) {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %device = arith.constant 0 : i32
    %five = arith.constant 5 : i32
    %stream = devmem.stream.from_handle %handle
    %t = devmem.alloc %device scope(device) stream(%stream) : !words
    devmem.fill %t on %device scope(device) with %five stream(%stream) : !words
    gpu.launch_func <%stream : !devmem.stream> @kernels::@add
        blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1) args(%sum : !words, %t : !words)
    devmem.dealloc %device scope(device) stream(%stream) %t : !words
    return
  }
}
