//===- HandUp.h - Have callers allocate for a function ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_PLAN_HANDUP_H
#define DEVMEM_LIB_TRANSFORMS_PLAN_HANDUP_H

#include "../Hoisting.h"
#include "Layout.h"

namespace mlir::devmem {

/// Why the function's callers cannot allocate for it, if they cannot.
std::optional<Obstacle> findCallerObstacle(const FunctionPlan &plan,
                                           const Calls::Node &node);

/// Has callers allocate the buffers that the function may return. Returns
/// whether there are any.
bool handUpResults(FunctionPlan &plan, Calls::Node &node, Refusals &refusals);

/// The arenas that callers may hold during the whole call. Those that the
/// function may not need, or needs one after another, are small together.
BitVector findArenasForCallers(const FunctionPlan &plan,
                               ArrayRef<PackedArena> arenas);

/// Has callers allocate the arena, under a name for their reports.
LogicalResult handUp(ArenaAllocation &arena, Calls::Node &node);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_PLAN_HANDUP_H
