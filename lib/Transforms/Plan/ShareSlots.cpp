//===- ShareSlots.cpp - Buffers that can have one address -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Slots.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::devmem;

/// Whether each iteration of `op` touches memory only by reading one element
/// of each operand and then writing one of each output.
static bool isElementwise(linalg::LinalgOp op) {
  return op.hasPureBufferSemantics() &&
         op.getNumParallelLoops() == op.getNumLoops() &&
         llvm::all_of(op.getBlock()->getOperations(), [](Operation &inner) {
           return isMemoryEffectFree(&inner);
         });
}

namespace {
class SlotSharer {
public:
  explicit SlotSharer(FunctionPlan &plan)
      : plan(plan), flow(plan.flow), order(plan.order) {
    for (Slot &slot : plan.slots)
      slotOfRoot[slot.buffers.front().alloc] = &slot;
  }

  void run() {
    flow.getFunction()->walk([&](Operation *op) {
      if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op)) {
        if (plan.options.inPlace && isElementwise(linalgOp))
          for (OpOperand &output : linalgOp.getDpsInitsMutable())
            reuseAnInput(linalgOp, output);
      } else if (getExecution(op) == Execution::Conditional) {
        for (OpResult result : op->getResults())
          if (isBuffer(result))
            shareAmongArms(result);
      }
    });
    llvm::erase_if(plan.slots,
                   [](const Slot &slot) { return slot.buffers.empty(); });
  }

private:
  Slot *getSlot(Value value) const {
    return isBuffer(value) ? slotOfRoot.lookup(flow.getUniqueRoot(value))
                           : nullptr;
  }

  static bool areCompatible(const Slot &a, const Slot &b) {
    return &a != &b && a.memory == b.memory &&
           a.bytes.symbols == b.bytes.symbols;
  }

  void merge(Slot &into, Slot &from) {
    into.bytes.coefficient =
        std::max(into.bytes.coefficient, from.bytes.coefficient);
    into.alignment = std::max(into.alignment, from.alignment);
    into.live.join(from.live);
    into.reach.join(from.reach);
    if (into.block != from.block)
      into.block =
          order.getCoveringBlock(into.block, order.getSpan(from.block));
    for (const PlannedBuffer &buffer : from.buffers) {
      slotOfRoot[AllocOp(buffer.alloc)] = &into;
      into.buffers.push_back(buffer);
    }
    from.buffers.clear();
  }

  /// Whether every iteration finds `a`'s element at the same distance from the
  /// start of its buffer as `b`'s.
  bool areInStep(linalg::LinalgOp op, OpOperand &a, OpOperand &b) const {
    auto getPlainElement = [&](OpOperand &operand) -> Type {
      auto type = cast<MemRefType>(operand.get().getType());
      if (!type.getLayout().isIdentity() || flow.isShifted(operand.get()))
        return {};
      return type.getElementType();
    };
    Type first = getPlainElement(a), second = getPlainElement(b);
    if (!first || !second)
      return false;
    bool isSameWidth =
        first == second ||
        (first.isIntOrFloat() && second.isIntOrFloat() &&
         first.getIntOrFloatBitWidth() == second.getIntOrFloatBitWidth());
    return isSameWidth && getElementMap(op, a) == getElementMap(op, b);
  }

  /// The indexing map with its dimensions of extent 1 left out, since
  /// importers index those with a loop or a constant as they please.
  static SmallVector<AffineExpr> getElementMap(linalg::LinalgOp op,
                                               OpOperand &operand) {
    SmallVector<AffineExpr> indices;
    for (auto [index, extent] :
         llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                   op.getShape(&operand)))
      if (extent != 1)
        indices.push_back(index);
    return indices;
  }

  /// Whether `op` reads the buffers of `slot` only in step with `output`.
  bool onlyReadsInStep(linalg::LinalgOp op, const Slot &slot,
                       OpOperand &output) const {
    return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
      if (!isBuffer(operand.get()) || &operand == &output)
        return true;
      if (!flow.getUniqueRoot(operand.get()))
        return !mayReach(slot, operand.get()) &&
               !mayReach(*getSlot(output.get()), operand.get());
      Slot *other = getSlot(operand.get());
      if (other == &slot)
        return op.isDpsInput(&operand) && areInStep(op, operand, output);
      return other != getSlot(output.get());
    });
  }

  /// Whether `merged`, which has several roots, may be the slot's latest
  /// buffer.
  bool mayReach(const Slot &slot, Value merged) const {
    const BufferFacts &facts =
        flow.getFacts(AllocOp(slot.buffers.back().alloc));
    return hasAny(facts.fate, Fate::Merged) &&
           facts.reach.last >= order.getDefinition(merged);
  }

  bool isHidden(const Slot &slot) const {
    return hasAny(flow.getFacts(AllocOp(slot.buffers.back().alloc)).fate,
                  Fate::Hidden);
  }

  void reuseAnInput(linalg::LinalgOp op, OpOperand &output) {
    // A lifetime that ends or begins exactly here was not stretched over a
    // loop around the op.
    Span span = order.getSpan(op);
    Slot *target = getSlot(output.get());
    if (!target || target->live.first != span.first || isHidden(*target) ||
        !op.getMatchingIndexingMap(&output).isPermutation() ||
        op.payloadUsesValueFromOperand(&output))
      return;
    for (OpOperand *input : op.getDpsInputOperands()) {
      Slot *source = getSlot(input->get());
      if (source && source->live.last == span.last && !isHidden(*source) &&
          areCompatible(*source, *target) &&
          onlyReadsInStep(op, *source, output))
        return merge(*source, *target);
    }
  }

  /// Only one arm runs, so what they yield as `result` never exists together.
  void shareAmongArms(OpResult result) {
    Slot *first = nullptr;
    for (Region &arm : result.getOwner()->getRegions()) {
      Block &block = arm.front();
      Slot *slot = getSlot(block.back().getOperand(result.getResultNumber()));
      if (!slot || !slot->bytes.isConstant() ||
          !isAllocatedWithin(*slot, block))
        continue;
      if (!first)
        first = slot;
      else if (areCompatible(*first, *slot) && areAlike(*first, *slot))
        merge(*first, *slot);
    }
  }

  bool isAllocatedWithin(const Slot &slot, Block &block) const {
    return order.getSpan(&block).contains(order.getSpan(slot.block));
  }

  /// A large buffer in one arm must not become the other's burden.
  static bool areAlike(const Slot &a, const Slot &b) {
    auto [small, large] = std::minmax(a.bytes.coefficient, b.bytes.coefficient);
    return large <= std::max(kLargeBytes, 2 * small);
  }

  FunctionPlan &plan;
  const BufferFlow &flow;
  const ProgramOrder &order;
  DenseMap<Value, Slot *> slotOfRoot;
};
} // namespace

void mlir::devmem::shareSlots(FunctionPlan &plan) { SlotSharer(plan).run(); }
