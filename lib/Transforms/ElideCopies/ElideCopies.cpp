//===- ElideCopies.cpp - The --devmem-elide-copies pass -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ElideCopies.h"

#include "../Utils.h"
#include "devmem/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/RegionKindInterface.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::devmem {
#define GEN_PASS_DEF_ELIDECOPIESPASS
#include "devmem/Transforms/Passes.h.inc"
} // namespace mlir::devmem

using namespace mlir;
using namespace mlir::devmem;

/// A buffer's uses are listed anew for each copy, so this keeps the time
/// linear.
static constexpr unsigned kMaxUses = 256;

static bool isView(Operation *op) {
  return isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp, memref::ReinterpretCastOp,
                         memref::SubViewOp, memref::TransposeOp>(op);
}

Value mlir::devmem::getViewedBuffer(Value value) {
  for (unsigned depth = 0; depth < kMaxUses && isView(value.getDefiningOp());
       ++depth)
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

bool mlir::devmem::takesAnyStrides(Operation *op) {
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  return linalgOp && linalgOp.hasPureBufferSemantics() && !callsLibrary(op);
}

bool mlir::devmem::isElementwiseResult(OpOperand &operand) {
  auto op = dyn_cast<linalg::LinalgOp>(operand.getOwner());
  return op && isElementwise(op) && op.isDpsInit(&operand) &&
         op.getMatchingIndexingMap(&operand).isPermutation() &&
         !isReadByBody(operand);
}

bool Temporary::isWritten(unsigned from, unsigned to) const {
  return llvm::any_of(accesses, [&](const Access &access) {
    return access.isWrite && from < access.position && access.position <= to;
  });
}

static bool mayWriteBorrowed(Operation *op) {
  auto isOther = [](Value buffer) {
    return !isa_and_present<memref::AllocOp, memref::AllocaOp>(
        getViewedBuffer(buffer).getDefiningOp());
  };
  if (auto copy = dyn_cast<memref::CopyOp>(op))
    return isOther(copy.getTarget());
  if (!takesAnyStrides(op))
    return !isMemoryEffectFree(op) && !isa<memref::AllocOp, memref::AllocaOp,
                                           memref::LoadOp, cf::AssertOp>(op);
  auto linalgOp = cast<linalg::LinalgOp>(op);
  return llvm::any_of(linalgOp.getDpsInits(), isOther) ||
         !llvm::all_of(*linalgOp.getBlock(), [](Operation &inner) {
           return isMemoryEffectFree(&inner) ||
                  isa<memref::LoadOp, cf::AssertOp>(inner);
         });
}

BlockTemporaries::BlockTemporaries(Block &block) : block(block) {
  unsigned count = 0, stops = 0;
  for (auto [position, op] : llvm::enumerate(block)) {
    positions[&op] = position;
    count += mayWriteBorrowed(&op);
    borrowedWrites.push_back(count);
    guards.push_back(stops);
    stops += op.walk([](Operation *inner) {
                 return mayFail(inner) || isa<CallOpInterface>(inner)
                            ? WalkResult::interrupt()
                            : WalkResult::advance();
               }).wasInterrupted();
  }
}

std::optional<Temporary> BlockTemporaries::find(Value value) const {
  auto alloc = getViewedBuffer(value).getDefiningOp<memref::AllocOp>();
  if (!alloc || alloc->getBlock() != &block ||
      hasForeignMemorySpace(alloc.getType()) ||
      !alloc.getType().getLayout().isIdentity())
    return std::nullopt;
  Temporary temporary{alloc, {}, {}};
  SmallVector<Value> pending = {alloc};
  for (unsigned uses = 0; !pending.empty();) {
    for (OpOperand &use : pending.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (++uses > kMaxUses || user->getBlock() != &block)
        return std::nullopt;
      if (isView(user)) {
        temporary.views.push_back(user);
        pending.push_back(user->getResult(0));
      } else if (auto copy = dyn_cast<memref::CopyOp>(user)) {
        temporary.accesses.push_back(
            {&use, getPosition(user), &use == &copy.getTargetMutable()});
      } else if (takesAnyStrides(user)) {
        temporary.accesses.push_back(
            {&use, getPosition(user),
             cast<linalg::LinalgOp>(user).isDpsInit(&use)});
      } else if (!isa<memref::DimOp, memref::ExtractStridedMetadataOp>(user) ||
                 (isBuffer(user->getResult(0)) &&
                  !user->getResult(0).use_empty())) {
        return std::nullopt;
      }
    }
  }
  if (temporary.accesses.empty())
    return std::nullopt;
  llvm::sort(temporary.accesses, [](const auto &a, const auto &b) {
    if (a.position != b.position)
      return a.position < b.position;
    if (a.getOp() != b.getOp())
      return a.getOp()->isBeforeInBlock(b.getOp());
    return std::pair(a.isWrite, a.operand->getOperandNumber()) <
           std::pair(b.isWrite, b.operand->getOperandNumber());
  });
  return temporary;
}

bool BlockTemporaries::isAvailable(Value value, Operation *op) const {
  Operation *definer = value.getDefiningOp();
  if (!definer || definer->getBlock() != &block)
    return true;
  auto found = positions.find(definer);
  return found != positions.end() && found->second < getPosition(op);
}

void BlockTemporaries::moveBefore(Operation *op, Operation *next) {
  op->moveBefore(next);
  unsigned position = getPosition(next);
  positions[op] = position;
}

void BlockTemporaries::erase(Operation *op) {
  positions.erase(op);
  op->erase();
}

void BlockTemporaries::eraseUnused(const Temporary &temporary) {
  for (Operation *view : llvm::reverse(temporary.views))
    if (view->use_empty())
      erase(view);
  if (temporary.alloc->use_empty())
    erase(temporary.alloc);
}

namespace {
struct ElideCopiesPass : devmem::impl::ElideCopiesPassBase<ElideCopiesPass> {
  void runOnOperation() override {
    if (failed(verifyNesting(getOperation())))
      return signalPassFailure();
    llvm::SetVector<Block *> blocks;
    Calls calls(getOperation());
    getOperation().walk([&](memref::AllocOp alloc) {
      if (!calls.isLeftAlone(alloc) &&
          mayHaveSSADominance(*alloc->getParentRegion()) &&
          !alloc->getParentOfType<linalg::LinalgOp>())
        blocks.insert(alloc->getBlock());
    });
    bool changed = false;
    for (Block *block : blocks)
      changed |= runOnBlock(*block);
    if (!changed)
      markAllAnalysesPreserved();
  }

  static bool runOnBlock(Block &block) {
    // A rewrite erases only the op that it is given, and earlier ones.
    SmallVector<Operation *> candidates;
    for (Operation &op : block)
      if (isa<memref::CopyOp>(op) || getCopiedInput(&op))
        candidates.push_back(&op);
    if (candidates.empty())
      return false;
    BlockTemporaries temporaries(block);
    bool changed = false;
    for (Operation *op : candidates)
      changed |= readFromSource(op, temporaries);

    auto copies = llvm::to_vector(block.getOps<memref::CopyOp>());
    if (copies.empty())
      return changed;
    LiveBytes live(block, temporaries);
    for (memref::CopyOp copy : copies)
      changed |= computeInsidePadding(copy, temporaries, live);
    return changed;
  }
};
} // namespace
