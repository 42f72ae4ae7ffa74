//===- Ownership.cpp - Which buffers' frees are inferred ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Utils.h"
#include "Import.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::devmem;

/// Upstream's way of saying that a buffer takes care of its own free.
static bool isManual(Operation *op) {
  return op->getDiscardableAttr(
             bufferization::BufferizationDialect::kManualDeallocation) !=
         nullptr;
}

InferredFamilies::InferredFamilies(ModuleOp module, Ownership ownership) {
  memref = gpu = devmem = ownership != Ownership::Explicit;
  if (ownership != Ownership::Auto)
    return;
  module.walk([&](Operation *op) {
    if (isa<memref::DeallocOp, bufferization::DeallocOp>(op))
      memref &= isManual(op);
    gpu &= !isa<gpu::DeallocOp>(op);
    devmem &= !isa<DeallocOp>(op);
  });
}

void mlir::devmem::markInferredBuffers(ModuleOp module,
                                       InferredFamilies families,
                                       bool isForced) {
  Calls calls(module);
  auto isInFamily = [&](Operation *op) {
    if (isa<AllocOp>(op))
      return families.devmem;
    if (isa<gpu::AllocOp>(op))
      return families.gpu;
    if (auto call = dyn_cast<CallOpInterface>(op))
      return families.memref && llvm::any_of(op->getResults(), isBuffer) &&
             !calls.getCallee(call);
    return families.memref && isa<memref::AllocOp>(op) && !isManual(op);
  };
  SmallVector<Operation *> sources;
  bool hasFrees = false;
  module.walk([&](Operation *op) {
    hasFrees |= getFreedBuffer(op) != nullptr;
    if (isInFamily(op) && op->getParentOfType<FunctionOpInterface>() &&
        !calls.isDeviceCode(op))
      sources.push_back(op);
  });
  if (!hasFrees || sources.empty()) {
    for (Operation *op : sources)
      setInferred(op, true);
    return;
  }

  // What may reach a free is that free's business.
  ModuleBuffers buffers(module);
  std::vector<FreeGroup> groups = findFreeGroups(buffers);
  DenseSet<Operation *> freed;
  for (const FreeGroup &group : groups)
    if (!group.frees.empty() || hasAny(group.fate, Fate::Freed))
      freed.insert_range(group.allocations);
  for (Operation *op : sources) {
    const BufferFlow &flow =
        buffers.getFlow(op->getParentOfType<FunctionOpInterface>());
    auto isFreed = [&](Value result) {
      return isBuffer(result) &&
             hasAny(flow.getFacts(result).fate, Fate::Freed);
    };
    if (!freed.contains(op) && llvm::none_of(op->getResults(), isFreed))
      setInferred(op, true);
  }
  if (isForced)
    for (const FreeGroup &group : groups)
      if (canInferFrees(group) && llvm::none_of(group.allocations, isManual))
        replaceFreesByInference(group);
}
