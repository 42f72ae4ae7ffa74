//===- Utils.cpp - Helpers that several passes share ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Utils.h"

#include "devmem/Dialect/Sizes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Pass/Pass.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::devmem;

static constexpr StringLiteral kTrialAttrName = "devmem.trial";

void mlir::devmem::markTrial(ModuleOp module) {
  module->setAttr(kTrialAttrName, UnitAttr::get(module.getContext()));
}

bool mlir::devmem::isInTrial(Operation *op) {
  while (op && !(isa<ModuleOp>(op) && op->hasAttr(kTrialAttrName)))
    op = op->getParentOp();
  return op;
}

void mlir::devmem::remarkMissed(Operation *op, StringRef name,
                                const Obstacle &obstacle) {
  if (op->getContext()->getRemarkEngine())
    remarkMissed(op->getLoc(), op->getParentOfType<FunctionOpInterface>(), name,
                 obstacle);
}

void mlir::devmem::remarkMissed(Location loc, FunctionOpInterface function,
                                StringRef name, const Obstacle &obstacle) {
  if (!loc.getContext()->getRemarkEngine() || isInTrial(function))
    return;
  auto note = remark::missed(
      loc, remark::RemarkOpts::name(name).category("devmem").function(
               function.getName()));
  if (!note)
    return;
  note << remark::reason("{0}", obstacle.reason);
  if (!obstacle.advice.empty())
    note << remark::suggest("{0}", obstacle.advice);
  if (obstacle.cause)
    note << remark::metric(
        "Cause", llvm::formatv("{0} at {1}", obstacle.cause->getName(),
                               formatLocation(obstacle.cause->getLoc()))
                     .str());
}

LogicalResult mlir::devmem::verifyNesting(Operation *root) {
  constexpr unsigned kMaxDepth = 2000;
  SmallVector<std::pair<Operation *, unsigned>> pending{{root, 1}};
  while (!pending.empty()) {
    auto [op, depth] = pending.pop_back_val();
    // Not `op->emitError`, which would print the op, recursively.
    if (depth > kMaxDepth)
      return emitError(op->getLoc())
             << "regions are nested more than " << kMaxDepth << " deep";
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        if (inner.getNumRegions())
          pending.emplace_back(&inner, depth + 1);
  }
  return success();
}

std::string mlir::devmem::printPasses(OpPassManager &passes) {
  std::string text;
  llvm::raw_string_ostream out(text);
  llvm::interleave(
      passes, [&](Pass &pass) { pass.printAsTextualPipeline(out); },
      [&] { out << ','; });
  return text;
}

LogicalResult mlir::devmem::verifyAlignmentOption(Operation *op,
                                                  uint64_t alignment) {
  constexpr uint64_t kMaxAlignment = 1 << 30;
  if (alignment == 0 ||
      (llvm::isPowerOf2_64(alignment) && alignment <= kMaxAlignment))
    return success();
  return emitError(op->getLoc())
         << "option 'alignment' must be a power of two up to " << kMaxAlignment
         << ", but is " << alignment;
}

bool mlir::devmem::canInferFrees(const FreeGroup &group) {
  Allocator allocator;
  for (Operation *op :
       llvm::concat<Operation *const>(group.allocations, group.frees))
    allocator.join(Allocator::of(op));
  return !group.pinned && !group.allocations.empty() &&
         !hasAny(group.fate, Fate::Hidden | Fate::Busy) &&
         allocator.kind != Allocator::Mixed &&
         llvm::all_of(group.frees,
                      [](Operation *op) { return op->getNumResults() == 0; });
}

/// Erases `first`, and then what has no effect and served only erased ops.
static void eraseWithGuards(Operation *first) {
  llvm::SetVector<Operation *> candidates;
  auto erase = [&](Operation *op) {
    op->walk([&](Operation *inner) { candidates.remove(inner); });
    for (Value operand : op->getOperands())
      if (Operation *definer = operand.getDefiningOp())
        candidates.insert(definer);
    if (isa<scf::IfOp>(op->getParentOp()))
      candidates.insert(op->getParentOp());
    op->erase();
  };
  erase(first);
  while (!candidates.empty()) {
    Operation *op = candidates.pop_back_val();
    if (op->use_empty() && isMemoryEffectFree(op))
      erase(op);
  }
}

void mlir::devmem::replaceFreesByInference(const FreeGroup &group) {
  for (Operation *free : group.frees)
    eraseWithGuards(free);
  for (Operation *allocation : group.allocations)
    setInferred(allocation, true);
}

bool mlir::devmem::isAlignedForElements(Value buffer) {
  // A scalar of up to a word is taken to be aligned, as C has it.
  constexpr int64_t kWordBytes = 8;
  std::optional<ElementLayout> element = getElementLayout(
      getElementTypeOrSelf(buffer),
      DataLayout::closest(buffer.getParentRegion()->getParentOp()));
  // Views may form a cycle in a block that is never reached.
  llvm::SmallDenseSet<Value> seen;
  for (std::optional<BufferAlias> alias;
       seen.insert(buffer).second && (alias = findAlias(buffer)) &&
       isBuffer(alias->source->get()) &&
       !buffer.getDefiningOp<SelectLikeOpInterface>();
       buffer = alias->source->get())
    if (alias->kind == AliasKind::Shifted)
      return element && element->alignment == 1;
  Provider provider = getAllocatingProvider(buffer.getDefiningOp());
  return (provider != Provider::None && provider != Provider::Dialect) ||
         (element && element->alignment <= kWordBytes);
}

Value mlir::devmem::copyIfConstant(OpBuilder &builder, Value value) {
  Operation *op = value.getDefiningOp();
  return op && op->hasTrait<OpTrait::ConstantLike>()
             ? builder.clone(*op)->getResult(0)
             : value;
}

Value mlir::devmem::createIndex(OpBuilder &builder, Location loc,
                                int64_t value) {
  return arith::ConstantIndexOp::create(builder, loc, value);
}

Value mlir::devmem::createAddress(OpBuilder &builder, Location loc,
                                  Value buffer) {
  return memref::ExtractAlignedPointerAsIndexOp::create(builder, loc, buffer);
}

void mlir::devmem::setInsertionPoint(OpBuilder &builder,
                                     const CodePoint &point) {
  if (point.next)
    return builder.setInsertionPoint(point.next);
  if (!point.successor)
    return builder.setInsertionPointToEnd(point.block);
  Operation *branch = point.block->getTerminator();
  Block *target = branch->getSuccessor(*point.successor);
  if (!target->getSinglePredecessor()) {
    SmallVector<Location> locs(target->getNumArguments(), branch->getLoc());
    Block *edge = builder.createBlock(target, target->getArgumentTypes(), locs);
    cf::BranchOp::create(builder, branch->getLoc(), target,
                         edge->getArguments());
    branch->setSuccessor(edge, *point.successor);
    target = edge;
  }
  builder.setInsertionPointToStart(target);
}
