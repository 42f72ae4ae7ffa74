//===- MemoryPlan.h - Where each buffer goes --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PLANNING_MEMORYPLAN_H
#define DEVMEM_LIB_PLANNING_MEMORYPLAN_H

#include "ReuseResults.h"
#include "Workspace.h"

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

  std::vector<Slot> slots;
  std::vector<PackedArena> arenas;
  std::vector<ReusedResult> reused;
  SmallVector<UnplannedBuffer, 0> unplanned;

  /// Empty unless the plan was given a `Budget`.
  Workspace workspace;
  std::optional<Limit> limit;
  std::optional<Excess> excess;
};

/// Asks for a plan's workspace, which the `limit` is on.
struct Budget {
  const CalleeNeeds &callees;
  std::optional<Limit> limit = std::nullopt;
};

/// Changes no IR, and reports nothing.
MemoryPlan computePlan(PlanContext &context,
                       const std::optional<Budget> &budget = {});

} // namespace mlir::devmem

#endif // DEVMEM_LIB_PLANNING_MEMORYPLAN_H
