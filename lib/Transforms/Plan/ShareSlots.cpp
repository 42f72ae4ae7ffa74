//===- ShareSlots.cpp - Buffers that can have one address -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Utils.h"
#include "Slots.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::devmem;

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
      } else if (auto copy = dyn_cast<memref::CopyOp>(op)) {
        if (plan.options.inPlace)
          takeOverSource(copy);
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

  /// `need` is where the program takes the bytes of the larger.
  void merge(Slot &into, Slot &from, Operation *need) {
    into.need = need;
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
    into.needlessCopies.append(from.needlessCopies);
  }

  /// The element type of a memref that lies row by row from the start of its
  /// buffer, or null for any other.
  Type getPlainElement(Value value) const {
    auto type = dyn_cast<MemRefType>(value.getType());
    if (!type || !type.getLayout().isIdentity() || flow.isShifted(value) ||
        mayHaveGaps(value))
      return {};
    return type.getElementType();
  }

  /// An identity layout has a dynamic stride over each dynamic extent, which a
  /// cast may set to more than the length of a row.
  bool mayHaveGaps(Value value) const {
    ArrayRef<int64_t> shape = cast<MemRefType>(value.getType()).getShape();
    if (shape.empty() || ShapedType::isStaticShape(shape.drop_front()))
      return false;
    constexpr size_t kMaxAliases = 64;
    llvm::SmallSetVector<Value, 8> aliases;
    aliases.insert(value);
    for (size_t next = 0; next < aliases.size(); ++next) {
      if (next == kMaxAliases ||
          isa_and_present<memref::SubViewOp, memref::ReinterpretCastOp,
                          memref::TransposeOp, CallOpInterface>(
              aliases[next].getDefiningOp()))
        return true;
      aliases.insert_range(flow.getSources(aliases[next]));
    }
    return false;
  }

  /// Whether every iteration finds `a`'s element at the same distance from the
  /// start of its buffer as `b`'s.
  bool areInStep(linalg::LinalgOp op, OpOperand &a, OpOperand &b) const {
    Type first = getPlainElement(a.get()), second = getPlainElement(b.get());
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

  /// Whether the op at `span` is the last to use `source` and the first to use
  /// `target`. Such a lifetime was not stretched over a loop around the op.
  bool canSucceed(const Slot &source, const Slot &target, Span span) const {
    return source.live.last == span.last && target.live.first == span.first &&
           !isHidden(source) && !isHidden(target) &&
           areCompatible(source, target) && findSharedNeed(source, target);
  }

  /// Where one slot for both is needed. Null if it would have to be allocated
  /// where the program may need neither, or only a much smaller one.
  Operation *findSharedNeed(const Slot &a, const Slot &b) const {
    auto [first, second] = std::minmax(&a, &b, [&](auto *x, auto *y) {
      return order.getSpan(x->need).first < order.getSpan(y->need).first;
    });
    if (isSmall(a) && isSmall(b))
      return first->need;
    bool holdsBoth =
        order.getCoveringBlock(first->block, order.getSpan(second->block)) ==
        first->block;
    bool grows = second->bytes.coefficient > first->bytes.coefficient;
    return holdsBoth && !(grows &&
                          plan.motion.isAvoidable(second->need, first->need))
               ? first->need
               : nullptr;
  }

  static bool isSmall(const Slot &slot) {
    return slot.bytes.isConstant() &&
           slot.bytes.coefficient <= kSpeculativeBytes;
  }

  void reuseAnInput(linalg::LinalgOp op, OpOperand &output) {
    Slot *target = getSlot(output.get());
    if (!target || !op.getMatchingIndexingMap(&output).isPermutation() ||
        isReadByBody(output))
      return;
    for (OpOperand *input : op.getDpsInputOperands()) {
      Slot *source = getSlot(input->get());
      if (source && canSucceed(*source, *target, order.getSpan(op)) &&
          onlyReadsInStep(op, *source, output))
        return merge(*source, *target, findSharedNeed(*source, *target));
    }
  }

  /// A copy of a buffer that dies there need not be made.
  void takeOverSource(memref::CopyOp copy) {
    Span span = order.getSpan(copy);
    Slot *source = getSlot(copy.getSource()),
         *target = getSlot(copy.getTarget());
    if (!source || !target || !getPlainElement(copy.getSource()) ||
        !getPlainElement(copy.getTarget()) ||
        !canSucceed(*source, *target, span))
      return;
    merge(*source, *target, findSharedNeed(*source, *target));
    source->needlessCopies.push_back(copy);
  }

  /// Only one arm runs, so what they yield as `result` never exists together.
  void shareAmongArms(OpResult result) {
    Operation *branch = result.getOwner();
    SmallVector<Slot *> slots;
    for (Region &arm : branch->getRegions()) {
      Block &block = arm.front();
      Slot *slot = getSlot(block.back().getOperand(result.getResultNumber()));
      if (slot && slot->bytes.isConstant() && isAllocatedWithin(*slot, block))
        slots.push_back(slot);
    }
    bool isNeeded = isNeededByEveryArm(branch, slots);
    if (!isNeeded)
      llvm::erase_if(slots, [](const Slot *slot) { return !isSmall(*slot); });
    for (Slot *slot : slots)
      if (Slot *first = slots.front(); areCompatible(*first, *slot))
        merge(*first, *slot, isNeeded ? branch : first->need);
  }

  /// Whether each arm is sure to take about as much as the largest slot.
  bool isNeededByEveryArm(Operation *branch, ArrayRef<Slot *> slots) const {
    if (slots.size() != branch->getNumRegions())
      return false;
    int64_t most = 0;
    for (const Slot *slot : slots)
      most = std::max(most, slot->bytes.coefficient);
    return llvm::all_of_zip(
        slots, branch->getRegions(), [&](const Slot *slot, Region &arm) {
          return slot->memory == slots.front()->memory &&
                 most - slot->bytes.coefficient <= kSpeculativeBytes &&
                 !plan.motion.isAvoidable(slot->need, &arm.front().front());
        });
  }

  bool isAllocatedWithin(const Slot &slot, Block &block) const {
    return order.getSpan(&block).contains(order.getSpan(slot.block));
  }

  FunctionPlan &plan;
  const BufferFlow &flow;
  const ProgramOrder &order;
  DenseMap<Value, Slot *> slotOfRoot;
};
} // namespace

void mlir::devmem::shareSlots(FunctionPlan &plan) { SlotSharer(plan).run(); }
