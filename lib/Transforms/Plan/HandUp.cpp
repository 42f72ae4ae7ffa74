//===- HandUp.cpp - Have callers allocate for a function ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HandUp.h"

using namespace mlir;
using namespace mlir::devmem;

/// Functions that return several buffers from several calls each would
/// otherwise double their arguments at every level.
static constexpr unsigned kMaxResults = 16;

std::optional<Obstacle>
mlir::devmem::findCallerObstacle(const FunctionPlan &plan,
                                 const Calls::Node &node) {
  if (node.isRecursive)
    return Obstacle{"it is returned from a recursive function", ""};
  if (!node.isInternal || plan.takesWorkspace || node.callSites.empty())
    return Obstacle{"it is returned from its function, to callers that cannot "
                    "be changed",
                    "have the caller allocate it, and pass it in"};
  if (!plan.options.arenas || !plan.options.acrossCalls)
    return Obstacle{"it is returned from its function",
                    "set across-calls=true"};
  return std::nullopt;
}

static std::optional<Obstacle> findResultObstacle(AllocOp alloc,
                                                  FunctionPlan &plan) {
  if (plan.order.getLoop(alloc->getBlock()))
    return Obstacle{"it is allocated in a loop, and returned", ""};
  std::optional<Monomial> bytes = plan.sizes.getBytes(alloc);
  if (!bytes || !findSliceFromArguments(alloc->getOperands()))
    return Obstacle{"it is returned, and callers cannot compute its size or "
                    "device from the arguments",
                    ""};
  if (plan.checksOwnLimit && !bytes->isConstant())
    return Obstacle{
        "it is returned, and its function must first check its size "
        "against a limit",
        ""};
  if (!plan.motion.canAllocateAt(
          &plan.flow.getFunction().front().front(), alloc,
          bytes->isConstant() ? std::optional(bytes->coefficient)
                              : std::nullopt))
    return Obstacle{"it is returned, is large, dynamic or on a device, and "
                    "comes after a branch, a guard or a call that allocates",
                    ""};
  return std::nullopt;
}

bool mlir::devmem::handUpResults(FunctionPlan &plan, Calls::Node &node,
                                 Refusals &refusals) {
  std::optional<Obstacle> ofCallers = findCallerObstacle(plan, node);
  SmallVector<AllocOp> returned;
  for (Operation *op : plan.flow.getAllocations()) {
    auto alloc = dyn_cast<AllocOp>(op);
    if (!alloc || !alloc.getInferred() ||
        !plan.order.isReachable(op->getBlock()))
      continue;
    Fate fate = plan.flow.getFacts(alloc).fate;
    if (!hasAny(fate, Fate::Returned) ||
        hasAny(fate, Fate::Hidden | Fate::Freed))
      continue;
    if (std::optional<Obstacle> obstacle =
            ofCallers ? ofCallers : findResultObstacle(alloc, plan))
      refusals.try_emplace(op, *obstacle);
    else
      returned.push_back(alloc);
  }
  if (returned.size() > kMaxResults)
    for (AllocOp alloc : std::exchange(returned, {}))
      refusals[alloc] = {"it is one of over 16 that its function may return",
                         "have the caller allocate it, and pass it in"};
  if (returned.empty())
    return false;
  unsigned firstNew = node.function.getNumArguments();
  for (AllocOp alloc : returned)
    (void)hoistToCallers(alloc, /*frees=*/{}, node);
  dropReturnedArguments(node, firstNew);
  return true;
}

BitVector mlir::devmem::findArenasForCallers(const FunctionPlan &plan,
                                             ArrayRef<PackedArena> arenas) {
  Block *entry = &plan.flow.getFunction().front();
  Span whole = {0, plan.order.getEnd(entry, /*position=*/~0u)};
  BitVector chosen(arenas.size());
  int64_t allowance = kSpeculativeBytes;
  DenseMap<MemoryKind, unsigned> counts;
  for (const PackedArena &packed : arenas)
    ++counts[packed.arena.slots.front()->memory];
  for (auto [index, packed] : llvm::enumerate(arenas)) {
    const auto &[arena, layout] = packed;
    if (arena.block != entry)
      continue;
    std::optional<int64_t> bytes;
    if (arena.isTrivial() ? arena.getExample().getType().hasStaticShape()
                          : arena.isStatic())
      bytes = layout.plan.height;
    if (!bytes && plan.checksOwnLimit)
      continue;
    Operation *begin = arena.isTrivial() ? arena.getExample() : arena.begin;
    unsigned first = plan.order.getSpan(begin).first;
    if (!plan.motion.canHoldIdle({whole.first, first - 1}, bytes) ||
        !plan.motion.canHoldIdle(
            {findLastUse(arena, plan.order) + 1, whole.last}, bytes))
      continue;
    bool isFree = counts[arena.slots.front()->memory] == 1 &&
                  !plan.motion.isAvoidable(begin, &entry->front());
    if (!isFree && (bytes.value_or(INT64_MAX) > allowance ||
                    !getSpeculativeBytes(arena.getExample())))
      continue;
    allowance -= isFree ? 0 : *bytes;
    chosen.set(index);
  }
  return chosen;
}

LogicalResult mlir::devmem::handUp(ArenaAllocation &arena, Calls::Node &node) {
  Location own = arena.alloc.getLoc();
  auto named = dyn_cast<NameLoc>(own);
  arena.alloc->setLoc(NameLoc::get(
      StringAttr::get(own.getContext(), "arena of @" + node.function.getName()),
      named && !isa<UnknownLoc>(named.getChildLoc()) ? named.getChildLoc()
                                                     : own));
  if (succeeded(hoistToCallers(arena.alloc, arena.frees, node)))
    return success();
  arena.alloc->setLoc(own);
  return failure();
}
