//===- ArenaRewriter.h - Replace buffers by views of arenas -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_PLAN_ARENAREWRITER_H
#define DEVMEM_LIB_TRANSFORMS_PLAN_ARENAREWRITER_H

#include "../Hoisting.h"
#include "ReuseResults.h"

namespace mlir::devmem {

/// Only adds ops until `finish`, so that the plan's analyses can still be asked
/// about the old ones.
class ArenaRewriter {
public:
  explicit ArenaRewriter(FunctionPlan &plan) : plan(plan) {}

  SmallVector<ArenaAllocation> add(ArrayRef<PackedArena> arenas);
  void add(const ReusedResult &result);
  /// Replaces the planned buffers, and erases their frees.
  void finish();

private:
  SmallVector<CodePoint, 1> findEnds(const Arena &arena) const;
  ArenaAllocation add(const Arena &arena, const Layout &layout,
                      ArrayRef<CodePoint> ends);
  void addViews(const Arena &arena, Value memory, ValueRange offsets);

  FunctionPlan &plan;
  SmallVector<std::pair<PlannedBuffer, Value>> replacements;
  SmallVector<std::pair<Operation *, Value>> results;
  SmallVector<Operation *> needlessCopies;
};

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_PLAN_ARENAREWRITER_H
