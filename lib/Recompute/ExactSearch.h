//===- ExactSearch.h - Optimal schedules of small problems ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RECOMPUTE_EXACTSEARCH_H
#define DEVMEM_LIB_RECOMPUTE_EXACTSEARCH_H

#include "Problem.h"

#include <cstddef>
#include <optional>

namespace devmem::recompute {

/// The most tasks, and the most values, that a problem may have.
constexpr size_t maxExactSize = 64;

struct ExactResult {
  /// False if the search ran out of states, and so proves nothing.
  bool isProved = true;
  /// None if no schedule is within the limits.
  std::optional<Schedule> schedule;
};

/// The schedule with the fewest iterations, among those within both limits.
/// `maxStates` bounds the time.
ExactResult findLeastIterations(const Problem &problem, int64_t maxPeakBytes,
                                double maxIterations, size_t maxStates);

/// The schedule with the least peak, among those within both limits.
ExactResult findLeastPeak(const Problem &problem, int64_t maxPeakBytes,
                          double maxIterations, size_t maxStates);

} // namespace devmem::recompute

#endif // DEVMEM_LIB_RECOMPUTE_EXACTSEARCH_H
