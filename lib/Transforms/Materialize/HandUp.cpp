//===- HandUp.cpp - Have callers allocate for a function ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HandUp.h"

#include "Planning/CallPeaks.h"
#include "Planning/Headroom.h"

using namespace mlir;
using namespace mlir::devmem;

/// Functions that choose among the results of several calls each would
/// otherwise double their arguments at every level.
static constexpr unsigned kMaxBuffersPerResult = 16;

std::optional<Obstacle>
mlir::devmem::findCallerObstacle(const PlanContext &context,
                                 const Calls::Node &node) {
  if (node.isRecursive)
    return Obstacle{"it is returned from a recursive function", ""};
  if (!node.isInternal || context.takesWorkspace || node.callSites.empty())
    return Obstacle{"it is returned from its function, to callers that cannot "
                    "be changed",
                    "have the caller allocate it, and pass it in"};
  if (!context.options.arenas || !context.options.acrossCalls)
    return Obstacle{"it is returned from its function",
                    "set across-calls=true"};
  return std::nullopt;
}

static std::optional<Obstacle> findResultObstacle(AllocOp alloc,
                                                  PlanContext &context) {
  if (context.order.getLoop(alloc->getBlock()))
    return Obstacle{"it is allocated in a loop, and returned", ""};
  std::optional<Monomial> bytes = context.sizes.getBytes(alloc);
  if (!bytes || !findSliceFromArguments(alloc->getOperands()))
    return Obstacle{"it is returned, and callers cannot compute its size or "
                    "device from the arguments",
                    ""};
  if (context.checksOwnLimit && !bytes->isConstant())
    return Obstacle{
        "it is returned, and its function must first check its size "
        "against a budget",
        ""};
  if (!context.motion.canAllocateAt(
          &context.flow.getFunction().front().front(), alloc,
          bytes->isConstant() ? std::optional(bytes->coefficient)
                              : std::nullopt))
    return Obstacle{"it is returned, is large, dynamic or on a device, and "
                    "comes after a branch, a guard or a call that allocates",
                    ""};
  return std::nullopt;
}

bool mlir::devmem::handUpResults(PlanContext &context, Calls::Node &node,
                                 const CalleeNeeds &callees, Refusals &refusals,
                                 CallPeaks *peaks) {
  std::optional<Obstacle> ofCallers = findCallerObstacle(context, node);
  SmallVector<AllocOp> returned;
  for (Operation *op : context.flow.getAllocations()) {
    auto alloc = dyn_cast<AllocOp>(op);
    if (!alloc || !alloc.getInferred() ||
        !context.order.isReachable(op->getBlock()))
      continue;
    Fate fate = context.flow.getFacts(alloc).fate;
    if (!hasAny(fate, Fate::Returned) ||
        hasAny(fate, Fate::Hidden | Fate::Freed))
      continue;
    if (std::optional<Obstacle> obstacle =
            ofCallers ? ofCallers : findResultObstacle(alloc, context))
      refusals.try_emplace(op, *obstacle);
    else
      returned.push_back(alloc);
  }
  if (returned.size() >
      kMaxBuffersPerResult * node.function.getResultTypes().size())
    for (AllocOp alloc : std::exchange(returned, {}))
      refusals[alloc] = {
          "its function may return over 16 buffers for each result",
          "have the caller allocate it, and pass it in"};
  Headroom headroom(context, callees);
  auto getBytes = [&](AllocOp alloc) {
    return getTypicalBytes(alloc.getType(), context.sizes.getDataLayout());
  };
  llvm::erase_if(returned, [&](AllocOp alloc) {
    if (headroom.tryHandUp(Memory::of(alloc), getHeldSpan(alloc, context.flow),
                           getBytes(alloc)))
      return false;
    refusals[alloc] = {"it is returned, and to hold it for the whole call "
                       "would raise the peak",
                       ""};
    return true;
  });
  if (returned.empty())
    return false;
  if (peaks)
    peaks->noteHandedUp(returned, context);
  for (AllocOp alloc : returned) {
    auto *own = context.ceiling.find(Memory::of(alloc).exported());
    if (own == context.ceiling.end())
      continue;
    own->second.all -= getBytes(alloc);
    own->second.dynamic -=
        alloc.getType().hasStaticShape() ? 0 : getBytes(alloc);
  }
  unsigned firstNew = node.function.getNumArguments();
  for (AllocOp alloc : returned)
    (void)hoistToCallers(alloc, /*frees=*/{}, node);
  dropReturnedArguments(node, firstNew);
  return true;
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
