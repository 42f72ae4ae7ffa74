//===- ElideCopies.cpp - The --devmem-elide-copies pass -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ElideCopies.h"

#include "Transforms/Utils.h"
#include "devmem/Analysis/Completion.h"
#include "devmem/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/IR/RegionKindInterface.h"

namespace mlir::devmem {
#define GEN_PASS_DEF_ELIDECOPIESPASS
#include "devmem/Transforms/Passes.h.inc"
} // namespace mlir::devmem

using namespace mlir;
using namespace mlir::devmem;

/// A buffer's uses are gone over for each copy, so this keeps the time linear.
static constexpr unsigned kMaxUses = 256;

bool mlir::devmem::takesAnyStrides(Operation *op) {
  return BufferOpInterface(op).acceptsAnyStrides() && !isAsynchronous(op);
}

bool Temporary::isWritten(unsigned from, unsigned to) const {
  return llvm::any_of(accesses, [&](const Access &access) {
    return access.isWrite() && from < access.position && access.position <= to;
  });
}

std::optional<Temporary> mlir::devmem::findTemporary(Value value, Block *block,
                                                     AccessIndex &index) {
  auto alloc = getViewedBuffer(value).getDefiningOp<memref::AllocOp>();
  if (!alloc || alloc->getBlock() != block ||
      hasForeignMemorySpace(alloc.getType()) ||
      !alloc.getType().getLayout().isIdentity())
    return std::nullopt;
  const AccessIndex::History &history = index.get(alloc);
  if (history.accesses.size() + history.views.size() > kMaxUses)
    return std::nullopt;
  Temporary temporary{{{}, history.views}, alloc};
  for (const AccessIndex::Access &access : history.accesses) {
    BufferOpInterface op(access.getOp());
    if (access.step != op ||
        hasAny(access.effect,
               ~(BufferEffect::Read | BufferEffect::Overwrite)) ||
        llvm::any_of(op.getBufferAliases(), [](BufferAlias alias) {
          return !alias.value.use_empty();
        }))
      return std::nullopt;
    if (access.effect == BufferEffect::None)
      continue;
    if (!takesAnyStrides(op) && !isa<memref::CopyOp>(*op))
      return std::nullopt;
    temporary.accesses.push_back(access);
  }
  return temporary.accesses.empty() ? std::nullopt : std::optional(temporary);
}

/// Whether `op`, its regions aside, may change an argument or a global, or let
/// another thread's change be seen.
static bool mayWriteBorrowed(Operation *op) {
  BufferOpInterface answers(op);
  if (answers.getAssertedFlag())
    return false;
  if (answers.synchronizesThreads() || answers.waitsForWork() ||
      isAsynchronous(op))
    return true;
  auto interface = dyn_cast<MemoryEffectOpInterface>(op);
  if (!interface)
    return !op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
  SmallVector<MemoryEffects::EffectInstance> effects;
  interface.getEffects(effects);
  return llvm::any_of(effects, [](const MemoryEffects::EffectInstance &effect) {
    Value value = effect.getValue();
    return isa<MemoryEffects::Write, MemoryEffects::Free>(effect.getEffect()) &&
           !(value &&
             llvm::is_contained({Provider::Stack, Provider::MemRef},
                                getAllocatingProvider(
                                    getViewedBuffer(value).getDefiningOp())));
  });
}

static bool mayEndOrCall(Operation *op) {
  return isa<CallOpInterface>(op) || BufferOpInterface(op).mayEndProgram();
}

/// The sorted positions of the function's ops that are `wanted`.
static SmallVector<unsigned>
findPositions(const BufferFlow &flow, function_ref<bool(Operation *)> wanted) {
  SmallVector<unsigned> positions;
  flow.getFunction()->walk([&](Operation *op) {
    if (!flow.getOrder().contains(op) || !wanted(op))
      return;
    positions.push_back(flow.getOrder().getSpan(op).first);
  });
  llvm::sort(positions);
  return positions;
}

namespace {
struct ElideCopiesPass
    : MemoryPass<devmem::impl::ElideCopiesPassBase<ElideCopiesPass>> {
  LogicalResult runOnModule(ModuleOp module) override {
    // A rewrite erases only the op that it is given, and earlier ones.
    llvm::MapVector<FunctionOpInterface, SmallVector<Operation *>> copies;
    module.walk([&](Operation *op) {
      if (isa<memref::CopyOp>(op) || getCopiedInput(op))
        if (auto function = op->getParentOfType<FunctionOpInterface>())
          copies[function].push_back(op);
    });
    bool changed = false;
    for (auto &[function, candidates] : copies)
      changed |= elide(function, candidates, getAnalysis<ModuleBuffers>());
    if (!changed)
      markAllAnalysesPreserved();
    return success();
  }

  static bool elide(FunctionOpInterface function,
                    ArrayRef<Operation *> candidates, ModuleBuffers &buffers) {
    const BufferFlow &flow = buffers.getFlow(function);
    SmallVector<unsigned> writes = findPositions(flow, mayWriteBorrowed);
    SmallVector<memref::CopyOp> paddings;
    bool changed = false;
    for (Operation *op : candidates) {
      if (flow.getCalls().isDeviceCode(op) ||
          !flow.getOrder().isReachable(op->getBlock()) ||
          !mayHaveSSADominance(*op->getParentRegion()) ||
          op->getParentOfType<linalg::LinalgOp>())
        continue;
      auto copy = dyn_cast<memref::CopyOp>(op);
      if (copy && copy.getTarget().getDefiningOp<memref::SubViewOp>())
        paddings.push_back(copy);
      else
        changed |= readFromSource(op, buffers.getAccesses(function), writes);
    }
    if (paddings.empty())
      return changed;

    SmallVector<unsigned> guards =
        findPositions(changed ? buffers.refresh(function) : flow, mayEndOrCall);
    for (memref::CopyOp copy : paddings)
      changed |= computeInsidePadding(copy, buffers.getAccesses(function),
                                      buffers.getProfile(function), guards);
    return changed;
  }
};
} // namespace
