//===- Arenas.cpp - Which slots share an allocation -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arenas.h"

#include "../CallerWorkspace.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::devmem;
namespace packing = ::devmem::packing;

bool Arena::isTrivial() const {
  AllocOp alloc = getExample();
  // A caller can provide for a bound, but not for the size below it.
  bool needsBound = isStatic() && !alloc.getType().hasStaticShape() &&
                    block->getParentOp()->hasAttr(kCallerWorkspaceAttrName);
  // An arena has such an extent in terms of what was viewed, which callers
  // know.
  bool asksAView = llvm::any_of(alloc.getDynamicSizes(), [](Value size) {
    auto dim = size.getDefiningOp<memref::DimOp>();
    return dim && dim.getSource().getDefiningOp<ViewLikeOpInterface>();
  });
  return slots.size() == 1 && slots.front()->buffers.size() == 1 &&
         alloc->getBlock() == block && !needsBound && !asksAView;
}

int64_t Arena::getAlignment() const {
  int64_t alignment = 1;
  for (const Slot *slot : slots)
    alignment = std::max(alignment, slot->alignment);
  return alignment;
}

packing::Buffer mlir::devmem::toPackingBuffer(const Slot &slot, int64_t bytes) {
  // Padding makes most offsets aligned by themselves. It stops at 256 bytes so
  // that others can use the rest of a page-aligned slot's page. An empty buffer
  // takes room too, to have an address of its own.
  int64_t granule = std::min<int64_t>(slot.alignment, 256);
  packing::Buffer buffer;
  buffer.lower = slot.live.first;
  buffer.upper = int64_t(slot.live.last) + 1;
  buffer.size = llvm::alignTo(std::max<int64_t>(bytes, 1), granule);
  buffer.alignment = slot.alignment;
  return buffer;
}

static int64_t getStaticPeak(ArrayRef<const Slot *> slots) {
  std::vector<packing::Buffer> buffers;
  for (const Slot *slot : slots)
    if (slot->bytes.isConstant())
      buffers.push_back(toPackingBuffer(*slot, slot->bytes.coefficient));
  return packing::lowerBound(buffers);
}

static bool runsAtLeastOnce(Block *body) {
  Operation *loop = body->getParentOp();
  if (auto whileOp = dyn_cast<scf::WhileOp>(loop))
    return body == whileOp.getBeforeBody();
  std::optional<APInt> count =
      cast<LoopLikeOpInterface>(loop).getStaticTripCount();
  return count && !count->isZero();
}

/// The block to which an allocation in `block` would move next.
static Block *getOuterBlock(Block *block) {
  return block->isEntryBlock() ? block->getParentOp()->getBlock()
                               : &block->getParent()->front();
}

namespace {
class ArenaFormer {
public:
  explicit ArenaFormer(FunctionPlan &plan)
      : plan(plan), order(plan.order), postDominance(plan.flow.getFunction()) {}

  std::vector<Arena> run() {
    llvm::MapVector<std::pair<Block *, MemoryKind>, SmallVector<const Slot *>>
        groups;
    for (const Slot &slot : plan.slots) {
      Block *block = findOutermostBlock(slot);
      // Buffers of several blocks that share a slot begin in the entry block.
      bool isReady =
          getReadyPosition(slot) < order.getSpan(&block->back()).first;
      if (isReady && isConfined(slot, block))
        groups[{block, slot.memory}].push_back(&slot);
      else
        reject(slot, {"it outlives the block where its size or device is known",
                      "compute those earlier, or declare a bound on the size "
                      "with devmem.bound"});
    }
    // A caller's workspace must serve every path.
    bool takesWorkspace =
        plan.flow.getFunction()->hasAttr(kCallerWorkspaceAttrName);
    for (auto &[key, slots] : groups) {
      if (takesWorkspace)
        splitByReadiness(key.first, slots);
      else
        splitOffBranches(key.first, slots);
    }
    return std::move(arenas);
  }

private:
  void reject(const Slot &slot, Obstacle obstacle) {
    for (const PlannedBuffer &buffer : slot.buffers)
      plan.unplanned.push_back({buffer.alloc, obstacle});
  }

  bool isConfined(const Slot &slot, Block *block) const {
    Span span = order.getSpan(block);
    if (block->isEntryBlock())
      span.last = order.getEnd(block, slot.reach.last);
    return span.contains(slot.reach);
  }

  /// Whether `block` may not run although the one outside it does. The body of
  /// a structured loop is taken to run.
  bool isConditional(Block *block) const {
    if (block->isEntryBlock())
      return getExecution(block->getParentOp()) == Execution::Conditional;
    return !postDominance.postDominates(block, getOuterBlock(block));
  }

  /// The position from which the slot's size and device are known.
  unsigned getReadyPosition(const Slot &slot) {
    Value device = std::get<Value>(slot.memory);
    return std::max(plan.sizes.getReadyPosition(slot.bytes),
                    device ? order.getDefinition(device) : 0);
  }

  /// How far out the slot can be allocated.
  Block *findOutermostBlock(const Slot &slot) {
    unsigned ready = getReadyPosition(slot);
    for (Block *block = slot.block;; block = getOuterBlock(block)) {
      Execution kind = block->isEntryBlock()
                           ? getExecution(block->getParentOp())
                           : Execution::Once;
      if (kind == Execution::Concurrent)
        return block;
      Operation *gate = block->isEntryBlock() ? block->getParentOp()
                                              : &getOuterBlock(block)->back();
      if (ready >= order.getSpan(gate).first)
        return block;
      // A size may be negative or huge just where the program avoids it.
      if (!slot.bytes.isConstant() &&
          (isConditional(block) ||
           (kind == Execution::Loop && !runsAtLeastOnce(block) &&
            !plan.sizes.isHarmless(slot.bytes))))
        return block;
    }
  }

  /// The outermost conditional block around the slot, within `block`.
  Block *findBranch(const Slot &slot, Block *block) const {
    Block *branch = nullptr;
    for (Block *inner = slot.block; inner != block;
         inner = getOuterBlock(inner))
      if (isConditional(inner))
        branch = inner;
    return branch;
  }

  /// Gives a branch its own arena if it would inflate the common path's, or if
  /// the common path does not need its device at all.
  void splitOffBranches(Block *block, ArrayRef<const Slot *> slots) {
    SmallVector<const Slot *> common;
    llvm::MapVector<Block *, SmallVector<const Slot *>> branches;
    for (const Slot *slot : slots) {
      Block *branch = findBranch(*slot, block);
      (branch ? branches[branch] : common).push_back(slot);
    }
    bool isDeviceOptional =
        common.empty() &&
        AllocOp(slots.front()->buffers.front().alloc).getScope() != Scope::Host;
    int64_t commonPeak = branches.empty() ? 0 : getStaticPeak(common);
    auto inflates = [&](int64_t bytes) {
      return isDeviceOptional ||
             (bytes > kLargeBytes && bytes / 2 > commonPeak);
    };

    for (auto &[branch, members] : branches) {
      if (!inflates(getStaticPeak(members))) {
        llvm::append_range(common, members);
        continue;
      }
      SmallVector<const Slot *> own;
      for (const Slot *slot : members) {
        if (isConfined(*slot, branch))
          own.push_back(slot);
        else if (inflates(slot->bytes.coefficient))
          reject(*slot, {"only one branch needs it, but it outlives that",
                         "copy what is needed later to a smaller buffer"});
        else
          common.push_back(slot);
      }
      if (!own.empty())
        splitOffBranches(branch, own);
    }
    splitByReadiness(block, common);
  }

  /// The op of `block` in front of which the slot must exist.
  Operation *findBegin(const Slot &slot, Block *block) const {
    Operation *begin = &block->back();
    for (PlannedBuffer buffer : slot.buffers) {
      Operation *user = block->findAncestorOpInBlock(
          *order.getFirstUser(buffer.alloc, buffer.alloc->getBlock()));
      if (user && order.getSpan(user).first < order.getSpan(begin).first)
        begin = user;
    }
    return begin;
  }

  /// A size that is not known when an arena begins starts another.
  void splitByReadiness(Block *block, ArrayRef<const Slot *> slots) {
    SmallVector<std::pair<Operation *, const Slot *>> byBegin;
    for (const Slot *slot : slots)
      byBegin.emplace_back(findBegin(*slot, block), slot);
    // The slots lie in one array, in program order.
    llvm::sort(byBegin, [&](const auto &a, const auto &b) {
      return std::pair(order.getSpan(a.first).first, a.second) <
             std::pair(order.getSpan(b.first).first, b.second);
    });

    size_t first = arenas.size();
    for (auto [begin, slot] : byBegin) {
      unsigned ready = getReadyPosition(*slot);
      auto *arena = std::partition_point(
          arenas.data() + first, arenas.data() + arenas.size(),
          [&](const Arena &a) {
            return order.getSpan(a.begin).first <= ready;
          });
      if (arena == arenas.data() + arenas.size())
        arena = &arenas.emplace_back(Arena{{}, block, begin, {}});
      arena->slots.push_back(slot);
    }
    for (Arena &arena : llvm::drop_begin(arenas, first)) {
      unsigned last = order.getSpan(arena.begin).last;
      for (const Slot *slot : arena.slots)
        last = std::max({last, slot->reach.last, slot->live.last});
      arena.ends = order.getPointsAfter(block, last);
    }
  }

  FunctionPlan &plan;
  const ProgramOrder &order;
  PostDominanceInfo postDominance;
  std::vector<Arena> arenas;
};
} // namespace

std::vector<Arena> mlir::devmem::formArenas(FunctionPlan &plan) {
  return ArenaFormer(plan).run();
}
