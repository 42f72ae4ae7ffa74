//===- BufferOpInterface.cpp - The default answers ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Interfaces/BufferOpInterface.h"

#include "Interfaces/Models/Models.h"
#include "devmem/Dialect/Devmem.h"
#include "mlir/Dialect/Async/IR/AsyncTypes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/MemOpInterfaces.h"

using namespace mlir;
using namespace mlir::devmem;

#include "devmem/Interfaces/BufferOpInterface.cpp.inc"

bool mlir::devmem::isFuture(Type type) {
  return isa<async::TokenType, async::ValueType, gpu::AsyncTokenType>(type);
}

static SmallVector<MemoryEffects::EffectInstance, 4>
getUpstreamEffects(Operation *op) {
  SmallVector<MemoryEffects::EffectInstance, 4> effects;
  if (auto interface = dyn_cast<MemoryEffectOpInterface>(op))
    interface.getEffects(effects);
  return effects;
}

SmallVector<SideEffects::Resource *, 1>
mlir::devmem::getOtherResources(Operation *op) {
  // Not by `isa`, which may hold for each resource that has one as its parent.
  const TypeID known[] = {
      SideEffects::DefaultResource::getResourceID(),
      SideEffects::AutomaticAllocationScopeResource::getResourceID(),
      PoolResource::getResourceID(), FailureResource::getResourceID()};
  SmallVector<SideEffects::Resource *, 1> resources;
  for (const MemoryEffects::EffectInstance &effect : getUpstreamEffects(op))
    if (!llvm::is_contained(known, effect.getResource()->getResourceID()))
      resources.push_back(effect.getResource());
  return resources;
}

BufferEffect defaults::getBufferEffect(Operation *op, OpOperand &operand) {
  BufferOpInterface answers(op);
  BufferEffect all = answers.getFreedOperand() == &operand
                         ? BufferEffect::MayFree
                         : BufferEffect::None;
  for (const MemoryEffects::EffectInstance &effect : getUpstreamEffects(op))
    if (effect.getEffectValue<OpOperand *>() == &operand)
      all |= isa<MemoryEffects::Read>(effect.getEffect()) ? BufferEffect::Read
             : isa<MemoryEffects::Write>(effect.getEffect())
                 ? BufferEffect::Write
                 : BufferEffect::MayFree;

  BufferAliases aliases = answers.getBufferAliases();
  if (llvm::any_of(aliases,
                   [&](auto alias) { return alias.source == &operand; }))
    return all;
  auto mayRefer = [&](Value result) {
    Type type = result.getType();
    return !type.isIntOrIndexOrFloat() &&
           !isa<VectorType, ComplexType, gpu::AsyncTokenType>(type) &&
           llvm::none_of(aliases, [&](auto a) { return a.value == result; }) &&
           !(answers.getWorkEnd() == WorkEnd::AtWait && !isFuture(type) &&
             llvm::is_contained(answers.getWorkSignals(), result));
  };
  // An operand with no effect on it is stored, or converted.
  return all == BufferEffect::None || llvm::any_of(op->getResults(), mayRefer)
             ? all | BufferEffect::Keep
             : all;
}

BufferAliases defaults::getBufferAliases(Operation *op) {
  BufferAliases aliases;
  auto add = [&](Value source, Value result, AliasKind kind) {
    for (OpOperand &operand : op->getOpOperands())
      if (operand.get() == source)
        aliases.push_back({&operand, result, kind});
  };
  if (auto select = dyn_cast<SelectLikeOpInterface>(op)) {
    for (Value source : {select.getTrueValue(), select.getFalseValue()})
      add(source, op->getResult(0), AliasKind::Same);
  } else if (auto view = dyn_cast<ViewLikeOpInterface>(op);
             view && isBuffer(view.getViewSource())) {
    for (Value result : llvm::make_filter_range(op->getResults(), isBuffer))
      add(view.getViewSource(), result, AliasKind::Shifted);
  }
  return aliases;
}

bool defaults::acceptsAnySpace(Operation *op) {
  return BufferOpInterface(op).acceptsAnyStrides() ||
         isa<BranchOpInterface, CallOpInterface,
             MemorySpaceCastConsumerOpInterface, RegionBranchOpInterface,
             RegionBranchTerminatorOpInterface, SelectLikeOpInterface>(op);
}

DimFactors defaults::getDimFactors(Operation *op, Value result,
                                   unsigned dimension) {
  BufferAliases aliases = BufferOpInterface(op).getBufferAliases();
  if (aliases.size() != 1 || aliases[0].value != result ||
      aliases[0].kind != AliasKind::Same ||
      !isa<MemRefType>(aliases[0].source->get().getType()))
    return {};
  return {{aliases[0].source->get(), dimension}};
}

WorkEnd defaults::getWorkEnd(Operation *op) {
  // A loop or a branch that only passes a stream or a token on does its own
  // work in order.
  if (!isa<RegionBranchOpInterface>(op) &&
      !op->hasTrait<OpTrait::IsTerminator>()) {
    if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<StreamType>))
      return WorkEnd::OnStream;
    if (llvm::any_of(op->getResultTypes(), isFuture))
      return WorkEnd::AtWait;
  }
  return getOtherResources(op).empty() || BufferOpInterface(op).waitsForWork()
             ? WorkEnd::Now
             : WorkEnd::WithResource;
}

SmallVector<Value, 1> defaults::getWorkSignals(Operation *op) {
  return llvm::filter_to_vector<1>(
      ValueRange(op->getResults()),
      [](Value result) { return isFuture(result.getType()); });
}

bool defaults::mayEndProgram(Operation *op) {
  // An assertion in a linalg op's body is about elements, not about sizes.
  if (Value flag = BufferOpInterface(op).getAssertedFlag())
    return !matchPattern(flag, m_One()) &&
           !isa<linalg::LinalgOp>(op->getParentOp());
  return !op->isRegistered();
}

Executor defaults::getRegionExecutor(Operation *op) {
  if (hasDeviceMark(op))
    return Executor::Offloaded;
  if (isa<linalg::LinalgOp>(op))
    return Executor::Parallel;
  return op->isRegistered() ? Executor::Here : Executor::Unknown;
}

bool defaults::alwaysRunsRegion(Operation *op) {
  if (BufferRegionOpInterface(op).getRegionExecution() == Execution::Once)
    return op->getNumRegions() == 1;
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  std::optional<APInt> count = loop ? loop.getStaticTripCount() : std::nullopt;
  return count && !count->isZero() && op->getNumRegions() == 1;
}

bool defaults::mayRunRegionsLater(Operation *op) {
  return BufferRegionOpInterface(op).getRegionExecution() ==
             Execution::Concurrent &&
         !isa<RegionBranchOpInterface, LoopLikeOpInterface,
              MemoryEffectOpInterface>(op) &&
         !op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
}
