//===- HandUp.h - Have callers allocate for a function ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_MATERIALIZE_HANDUP_H
#define DEVMEM_LIB_TRANSFORMS_MATERIALIZE_HANDUP_H

#include "RotateSlots.h"
#include "Transforms/Abi/Hoisting.h"

namespace mlir::devmem {

class CallPeaks;

/// Why the function's callers cannot allocate for it, if they cannot.
std::optional<Obstacle> findCallerObstacle(const PlanContext &context,
                                           const Calls::Node &node);

/// Has callers allocate the buffers that the function may return, and takes
/// them off its ceiling. Returns whether there are any.
bool handUpResults(PlanContext &context, Calls::Node &node,
                   const CalleeNeeds &callees, Refusals &refusals,
                   CallPeaks *peaks);

/// Has callers allocate the arena, under a name for their reports.
LogicalResult handUp(ArenaAllocation &arena, Calls::Node &node);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_MATERIALIZE_HANDUP_H
