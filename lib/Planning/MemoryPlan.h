//===- MemoryPlan.h - Where each buffer goes --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PLANNING_MEMORYPLAN_H
#define DEVMEM_LIB_PLANNING_MEMORYPLAN_H

#include "Accounts.h"
#include "ReuseResults.h"

namespace mlir::devmem {

/// Where the buffers of one function go. It is plain data about the function as
/// it is, so a pass can make several, compare them, and drop them.
struct MemoryPlan {
  MemoryPlan() = default;
  /// Arenas point to slots, and holdings to arenas, so there is no copy.
  MemoryPlan(MemoryPlan &&) = default;
  MemoryPlan &operator=(MemoryPlan &&) = default;

  /// Leaves the slot's buffers unplanned.
  void reject(const Slot &slot, const Obstacle &obstacle);
  /// The first account that has an excess, or null.
  const Account *findExcess() const;

  std::vector<Slot> slots;
  std::vector<PackedArena> arenas;
  std::vector<ReusedResult> reused;
  SmallVector<UnplannedBuffer, 0> unplanned;

  Workspace workspace;
  std::vector<Account> accounts;
};

/// Changes no IR, and reports nothing. The `limit` is on the workspace.
MemoryPlan computePlan(PlanContext &context,
                       const CalleeNeeds &callees = CalleeNeeds(),
                       std::optional<Limit> limit = std::nullopt);

/// The step of that which splits arenas for the sake of the peak. Returns
/// whether it did, and so made the plan's workspace stale.
bool lowerPeaks(PlanContext &context, MemoryPlan &plan,
                const ::devmem::packing::Options &options);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_PLANNING_MEMORYPLAN_H
