//===- Import.cpp - The --devmem-import pass ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import.h"

#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::devmem {
#define GEN_PASS_DEF_IMPORTPASS
#include "devmem/Transforms/Passes.h.inc"
} // namespace mlir::devmem

using namespace mlir;
using namespace mlir::devmem;

namespace {
struct ImportPass : devmem::impl::ImportPassBase<ImportPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (device < -1) {
      emitError(module.getLoc())
          << "option 'device' must be a device's number, or -1 for the host, "
             "but is "
          << device.getValue();
      return signalPassFailure();
    }
    InferredFamilies inferred(module, ownership);
    if (failed(exposeAllocations(/*withFrees=*/!inferred.memref)))
      return signalPassFailure();
    markInferredBuffers(module, inferred, ownership == Ownership::Infer);

    std::optional<ModuleBuffers> buffers(module);
    if (copyPublicResults(*buffers, inferred.memref, copyResults))
      buffers.emplace(module);
    importMemRefs(findFreeGroups(*buffers), device, [&](const FreeGroup &) {
      return memrefScope == MemRefScope::Auto
                 ? Scope::Host
                 : static_cast<Scope>(memrefScope.getValue());
    });
    importOpenMP(module);
  }

  /// Expands the ops that allocate or free as part of something else.
  LogicalResult exposeAllocations(bool withFrees) {
    bool hasRealloc = false, hasBufferization = false;
    getOperation().walk([&](Operation *op) {
      hasRealloc |= isa<memref::ReallocOp>(op);
      hasBufferization |=
          isa<bufferization::CloneOp, bufferization::DeallocOp>(op);
    });
    OpPassManager expansions(ModuleOp::getOperationName());
    if (hasRealloc)
      expansions.addPass(memref::createExpandReallocPass({withFrees}));
    if (hasBufferization)
      expansions.addPass(createConvertBufferizationToMemRefPass());
    return expansions.empty() ? success()
                              : runPipeline(expansions, getOperation());
  }
};
} // namespace
