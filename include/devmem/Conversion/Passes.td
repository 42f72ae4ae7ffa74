//===- Passes.td - Conversions out of the devmem dialect ---*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_CONVERSION_PASSES_TD
#define DEVMEM_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertToC : Pass<"devmem-convert-to-c", "ModuleOp"> {
  let summary = "Lower loops, scalars and memrefs to EmitC that prints as C99";
  let description = [{
    The last step of `--devmem-emitc-pipeline`. It takes `func`, `scf`, `arith`,
    `math` and `memref` ops, in regions of one block, and leaves only EmitC.
    Integers wrap, and any bytes may be reused for another type, with no
    undefined behaviour. An op or a type that it cannot express is an error.
  }];
  let dependentDialects = ["emitc::EmitCDialect"];
}

def SerializeLoopsPass : Pass<"devmem-serialize-loops", "ModuleOp"> {
  let summary = "Turns each scf.parallel into scf.for loops";
  let description = [{
    Reductions become values that the loops carry. The EmitC pipeline runs this
    before it plans, so that all iterations share their buffers.
  }];
}

def FreestandingPass : Pass<"devmem-freestanding", "ModuleOp"> {
  let summary = "Readies the memref pipeline's output to be linked as firmware";
  let description = [{
    Upstream's lowering to LLVM can neither put a global in a section nor at an
    address, and calls its runtime library to copy strided memrefs. This pass
    turns each uninitialized `memref.global` that has a `memory.section` or a
    `memory.address` into LLVM dialect ops, whose `index` is as wide as the
    module's data layout says. It turns those copies into loops.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "LLVM::LLVMDialect", "memref::MemRefDialect",
    "scf::SCFDialect"
  ];
}

def ConvertDevmemToCuda : Pass<"convert-devmem-to-cuda", "ModuleOp"> {
  let summary = "Lower devmem ops to the CUDA driver API";
  let description = [{
    Raw ops, streams, buffers without a pool and native pools of device memory
    become LLVM dialect calls to `libcuda.so.1`, in the device's primary context,
    and need no devmem library. Other pools become calls to the devmem runtime.
    Run it before `--gpu-lower-to-nvvm-pipeline`.
  }];
  let dependentDialects = ["gpu::GPUDialect", "LLVM::LLVMDialect"];
}

def ConvertDevmemToMemRef : Pass<"convert-devmem-to-memref", "ModuleOp"> {
  let summary = "Lower devmem ops to the memref dialect";
  let description = [{
    Serves any back end that can lower `memref.alloc`. Buffers and storage
    become `memref.alloc`, views `memref.view`, and checks `cf.assert`. Devices,
    scopes and pools are ignored, and streams are synchronous. Ops on raw
    addresses, pool statistics and `zero_fill` are errors.
  }];
  let options = [
    Option<"trap", "trap", "bool", "false",
      "Have a check that fails trap; cf.assert needs the C library">,
  ];
  let dependentDialects = [
    "arith::ArithDialect", "cf::ControlFlowDialect", "func::FuncDialect",
    "linalg::LinalgDialect", "LLVM::LLVMDialect", "memref::MemRefDialect"
  ];
}

def ConvertDevmemToOpenMP : Pass<"convert-devmem-to-openmp", "ModuleOp"> {
  let summary = "Lower devmem ops to OpenMP's device memory routines";
  let description = [{
    Raw ops, and buffers without a pool, become LLVM dialect calls to
    `omp_target_alloc` and its kin, and need no devmem library. Pools become
    calls to the devmem runtime. Streams are synchronous. Other dialects' ops
    stay, with LLVM types in place of devmem's. `--convert-to-llvm` includes this
    conversion.
  }];
  let dependentDialects = ["LLVM::LLVMDialect"];
}

#endif // DEVMEM_CONVERSION_PASSES_TD
