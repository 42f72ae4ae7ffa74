//===- MemoryPlan.cpp - Where each buffer goes ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "MemoryPlan.h"

#include "Headroom.h"
#include "Positions.h"

using namespace mlir;
using namespace mlir::devmem;
namespace packing = ::devmem::packing;

void MemoryPlan::reject(const Slot &slot, const Obstacle &obstacle) {
  for (const PlannedBuffer &buffer : slot.buffers)
    unplanned.push_back({buffer.allocation, obstacle});
}

const Account *MemoryPlan::findExcess() const {
  auto found = llvm::find_if(accounts, [](const Account &account) {
    return account.excess.has_value();
  });
  return found == accounts.end() ? nullptr : &*found;
}

static void packArenas(std::vector<Arena> arenas, MemoryPlan &plan,
                       const packing::Options &options) {
  for (Arena &arena : arenas) {
    if (FailureOr<Layout> layout = layOut(arena, options); succeeded(layout)) {
      plan.arenas.push_back({std::move(arena), std::move(*layout)});
      continue;
    }
    for (const Slot *slot : arena.slots)
      plan.reject(*slot,
                  {"its arena would be larger than an index can address", ""});
  }
}

static SmallVector<CodePoint, 1> findEnds(const Arena &arena,
                                          const BufferFlow &flow) {
  SmallVector<Value> buffers;
  for (const Slot *slot : arena.slots)
    for (const PlannedBuffer &buffer : slot->buffers)
      buffers.push_back(buffer.getValue());
  return findReleasePoints(buffers, arena.begin, arena.block,
                           findLastUse(arena, flow.getOrder()),
                           /*survives=*/false, flow)
      .points;
}

/// The arenas that the function may not need, or needs one after another, suit
/// its callers only while they are small together.
static void markArenasForCallers(PlanContext &context, MemoryPlan &plan) {
  MutableArrayRef<PackedArena> arenas = plan.arenas;
  std::optional<Headroom> headroom;
  if (!context.options.handsUpFreely)
    headroom.emplace(context, plan);
  Block *entry = &context.flow.getFunction().front();
  Span whole = getWholeSpan(context.flow);
  int64_t allowance = kSpeculativeBytes;
  DenseMap<Memory, unsigned> counts;
  for (const PackedArena &packed : arenas)
    ++counts[packed.arena.getMemory()];
  for (PackedArena &packed : arenas) {
    const Arena &arena = packed.arena;
    if (arena.block != entry || arena.isKeptShort)
      continue;
    std::optional<int64_t> bytes;
    if (arena.isTrivial()
            ? cast<MemRefType>(arena.getExample()->getResultTypes()[0])
                  .hasStaticShape()
            : arena.isStatic())
      bytes = packed.layout.plan.height;
    if (!bytes && context.checksOwnLimit)
      continue;
    Operation *begin = arena.isTrivial() ? arena.getExample() : arena.begin;
    unsigned first = context.order.getSpan(begin).first;
    if (!context.motion.canHoldIdle({whole.first, first - 1}, bytes) ||
        !context.motion.canHoldIdle(
            {findLastUse(arena, context.order) + 1, whole.last}, bytes))
      continue;
    bool isFree = (context.options.isStatic && bytes) ||
                  (counts[arena.getMemory()] == 1 &&
                   !context.motion.isAvoidable(begin, &entry->front()));
    if (!isFree && (bytes.value_or(INT64_MAX) > allowance ||
                    !getSpeculativeBytes(arena.getMemory())))
      continue;
    if (headroom && !headroom->tryHandUp(arena.getMemory(),
                                         getHeldSpan(arena, context.order),
                                         packed.layout.plan.height))
      continue;
    allowance -= isFree ? 0 : *bytes;
    packed.suitsCallers = true;
  }
}

static MemoryPlan makePlan(PlanContext &context, const CalleeNeeds &callees,
                           std::optional<Limit> limit, bool reusesResults) {
  MemoryPlan plan;
  findSlots(context, plan);
  shareSlots(context, plan);
  packing::Options options;
  options.effort = context.options.effort;
  std::vector<Arena> arenas = formArenas(context, plan);
  if (reusesResults)
    plan.reused = reuseResults(context, arenas, options);
  packArenas(std::move(arenas), plan, options);

  auto judge = [&] {
    plan.workspace = Workspace(context, plan, callees);
    plan.accounts = settleAccounts(plan.workspace, context, limit);
  };
  judge();
  // A split lowers the peak with the results, but may raise the workspace.
  std::vector<PackedArena> whole = !plan.accounts.empty() && !plan.findExcess()
                                       ? plan.arenas
                                       : std::vector<PackedArena>();
  if (!context.servesAllPaths() && lowerPeaks(context, plan, options))
    judge();
  if (plan.findExcess() && !whole.empty()) {
    plan.arenas = std::move(whole);
    judge();
  }
  return plan;
}

MemoryPlan mlir::devmem::computePlan(PlanContext &context,
                                     const CalleeNeeds &callees,
                                     std::optional<Limit> limit) {
  MemoryPlan plan =
      makePlan(context, callees, limit,
               context.options.reuseResults && !context.takesWorkspace);
  // A result that is allocated early is held beside all that is not in it.
  if (double excess =
          plan.reused.empty() ? 0 : Headroom(context, plan).getExcess()) {
    MemoryPlan other =
        makePlan(context, callees, limit, /*reusesResults=*/false);
    if (!other.findExcess() && Headroom(context, other).getExcess() < excess)
      plan = std::move(other);
  }
  for (PackedArena &packed : plan.arenas)
    if (!packed.arena.isTrivial())
      packed.ends = findEnds(packed.arena, context.flow);
  markArenasForCallers(context, plan);
  return plan;
}
