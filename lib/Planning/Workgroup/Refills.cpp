//===- Refills.cpp - Buffers that each iteration fills anew ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Refills.h"

#include "Interfaces/Queries.h"
#include "Interfaces/Threads.h"

using namespace mlir;
using namespace mlir::devmem;

namespace {
/// Proves that a thread does the same in each run of a block.
class Invariance {
public:
  Invariance(const WorkgroupKernel &kernel, Value buffer, Block *scope)
      : kernel(kernel), scope(scope) {
    known[buffer] = true;
  }

  /// The ops around `certain` decide whether the write happens.
  bool writesSameElements(OpOperand &operand, Operation *certain) {
    for (Operation *inner = certain; inner->getBlock() != scope;) {
      inner = inner->getParentOp();
      if (!hasSameControl(inner, 0))
        return false;
    }
    std::optional<SmallVector<Value>> address = getWriteAddress(operand);
    return address && areSame(*address, 0);
  }

private:
  static constexpr unsigned kMaxDepth = 64;

  bool hasSameControl(Operation *op, unsigned depth) {
    if (getDependence(op) != Dependence::None)
      return false;
    std::optional<CountedLoop> loop = matchCountedLoop(op);
    if (!loop)
      return runsOneArm(op) && areSame(op->getOperands(), depth);
    // The initial values come last.
    return areSame(op->getOperands().drop_back(loop->initial.size()), depth);
  }

  bool areSame(ValueRange values, unsigned depth) {
    return llvm::all_of(values, [&](Value value) {
      if (auto [entry, isNew] = known.try_emplace(value, false); !isNew)
        return entry->second;
      bool result = depth < kMaxDepth && isSame(value, depth + 1);
      return known[value] = result;
    });
  }

  /// A counter of a loop inside the block goes through the same values.
  bool isSame(Value value, unsigned depth) {
    if (!kernel.repeats(value.getParentBlock()))
      return true;
    if (Operation *op = value.getDefiningOp())
      return !op->getNumRegions() &&
             llvm::is_contained({Dependence::None, Dependence::Thread},
                                getDependence(op)) &&
             areSame(op->getOperands(), depth);
    Operation *owner = value.getParentBlock()->getParentOp();
    std::optional<CountedLoop> loop = matchCountedLoop(owner);
    return loop && loop->counter.variable == value &&
           scope->findAncestorOpInBlock(*owner) && hasSameControl(owner, depth);
  }

  const WorkgroupKernel &kernel;
  Block *scope;
  DenseMap<Value, bool> known;
};
} // namespace

/// The innermost block of the kernel that holds all the accesses, or null.
static Block *findScope(const WorkgroupBuffer &buffer, Operation *kernel) {
  Block *scope = buffer.accesses.front().operand->getOwner()->getBlock();
  for (const WorkgroupBuffer::Access &access : buffer.accesses) {
    while (!scope->findAncestorOpInBlock(*access.operand->getOwner())) {
      if (scope->getParentOp() == kernel)
        return nullptr;
      scope = scope->getParentOp()->getBlock();
    }
  }
  return scope;
}

static bool touchSameElement(OpOperand &first, OpOperand &second) {
  ElementIndex a = BufferOpInterface(first.getOwner()).getAccessedElement();
  ElementIndex b = BufferOpInterface(second.getOwner()).getAccessedElement();
  return a.buffer == &first && b.buffer == &second &&
         first.get() == second.get() && a.map == b.map &&
         llvm::equal(a.indices, b.indices);
}

/// The op that makes `fill` whenever it runs: the branch around it if each arm
/// writes that element, as for a padded tile, and else its own.
static Operation *findCertainWriter(OpOperand &fill,
                                    ArrayRef<WorkgroupBuffer::Access> fills) {
  Operation *op = fill.getOwner(), *branch = op->getParentOp();
  auto writesIt = [&](Region &arm) {
    return llvm::any_of(fills, [&](const WorkgroupBuffer::Access &other) {
      return other.operand->getOwner()->getParentRegion() == &arm &&
             touchSameElement(fill, *other.operand);
    });
  };
  return runsOneArm(branch) && branch->getNumRegions() > 1 &&
                 llvm::all_of(branch->getRegions(), writesIt)
             ? branch
             : op;
}

Refill mlir::devmem::findRefill(const WorkgroupBuffer &buffer,
                                const WorkgroupKernel &kernel) {
  Block *scope = findScope(buffer, kernel.op);
  if (!scope || !kernel.repeats(scope))
    return {};
  if (kernel.coordinator)
    return {nullptr, kernel.coordinator};
  auto getPlace = [&](const WorkgroupBuffer::Access &access) {
    return scope->findAncestorOpInBlock(*access.operand->getOwner());
  };
  SmallVector<WorkgroupBuffer::Access> accesses = buffer.accesses;
  // Within one op of the block, a read may come before any write.
  const ProgramOrder &order = kernel.flow.getOrder();
  auto getRank = [&](const WorkgroupBuffer::Access &access) {
    return std::tuple(order.getSpan(getPlace(access)).first, !access.mayRead,
                      order.getSpan(access.operand->getOwner()).first);
  };
  llvm::sort(accesses, [&](const auto &a, const auto &b) {
    return getRank(a) < getRank(b);
  });
  auto fills = ArrayRef(accesses).take_until(
      [](const WorkgroupBuffer::Access &access) { return access.mayRead; });

  Invariance invariance(kernel, buffer.value, scope);
  for (const WorkgroupBuffer::Access &fill : fills)
    if (!invariance.writesSameElements(*fill.operand,
                                       findCertainWriter(*fill.operand, fills)))
      return {nullptr, fill.operand->getOwner()};
  // A later write may only update what its own thread has filled.
  for (const auto &later : llvm::drop_begin(accesses, fills.size()))
    if (later.mayWrite && llvm::none_of(fills, [&](const auto &fill) {
          return fill.operand->getOwner()->getBlock() == scope &&
                 touchSameElement(*fill.operand, *later.operand);
        }))
      return {nullptr, later.operand->getOwner()};
  return {getPlace(accesses.front())};
}
