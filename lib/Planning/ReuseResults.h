//===- ReuseResults.h - Temporaries inside a result -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PLANNING_REUSERESULTS_H
#define DEVMEM_LIB_PLANNING_REUSERESULTS_H

#include "Layout.h"

namespace mlir::devmem {

/// Slots that lie in a buffer which the function returns, and are dead before
/// that is first touched. Their arena is never allocated or freed.
struct ReusedResult {
  Operation *allocation;
  PackedArena packed;
};

/// Moves slots out of `arenas` and into the function's results, where that
/// makes an arena lower. One that is left empty is removed.
std::vector<ReusedResult>
reuseResults(PlanContext &context, std::vector<PackedArena> &arenas,
             const ::devmem::packing::Options &options);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_PLANNING_REUSERESULTS_H
