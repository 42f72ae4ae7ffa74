//===- ReuseResults.h - Temporaries inside a result -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PLANNING_REUSERESULTS_H
#define DEVMEM_LIB_PLANNING_REUSERESULTS_H

#include "Layout.h"

namespace mlir::devmem {

/// Slots that lie in a buffer which the function returns. They are dead before
/// that is first touched, but for one at its start that may die into it. Their
/// arena is never allocated or freed.
struct ReusedResult {
  Operation *allocation;
  PackedArena packed;
  /// A copy from the slot that dies into it. May be null.
  Operation *needlessCopy;
};

/// Moves slots out of `arenas` and into the function's results, where that
/// makes an arena lower. One that is left empty is removed.
std::vector<ReusedResult>
reuseResults(PlanContext &context, std::vector<Arena> &arenas,
             const ::devmem::packing::Options &options);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_PLANNING_REUSERESULTS_H
