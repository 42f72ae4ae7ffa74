//===- Search.h - Escalates until one function fits -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_FIT_SEARCH_H
#define DEVMEM_LIB_TRANSFORMS_FIT_SEARCH_H

#include "Budget.h"
#include "Progress.h"
#include "Version.h"

namespace mlir::devmem::fit {

/// What all searches in a module share.
struct SearchContext {
  LowerFn lower;
  Progress &progress;
  /// The module before any change, judged.
  const Version &original;
  /// Callees first.
  const llvm::MapVector<FunctionId, Budget> &budgets;
  /// Whether to try other amounts of extra work too, for the report.
  bool tracesCurve;
};

struct SearchGoal {
  /// None for as few as can be.
  std::optional<int64_t> bytes;
  double extraWork;
  bool allowsFineChunks = false;
};

/// The version that meets the goal with the least work, or else the one that
/// comes nearest. It is judged, and has a summary for the function.
Version search(const Version &start, FunctionId function, SearchGoal goal,
               const SearchContext &context);

} // namespace mlir::devmem::fit

#endif // DEVMEM_LIB_TRANSFORMS_FIT_SEARCH_H
