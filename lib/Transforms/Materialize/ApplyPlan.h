//===- ApplyPlan.h - Makes the IR follow a plan -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_MATERIALIZE_APPLYPLAN_H
#define DEVMEM_LIB_TRANSFORMS_MATERIALIZE_APPLYPLAN_H

#include "Planning/MemoryPlan.h"
#include "Transforms/Abi/Hoisting.h"

namespace mlir::devmem {

/// Allocates and frees the plan's arenas, makes its buffers views of them, and
/// checks its limit where sizes are dynamic. Gives one allocation for each
/// arena. The context is stale afterwards.
SmallVector<ArenaAllocation> applyPlan(const MemoryPlan &plan,
                                       PlanContext &context);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_MATERIALIZE_APPLYPLAN_H
