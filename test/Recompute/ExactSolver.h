//===- ExactSolver.h - Optimal schedules of small problems ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TEST_RECOMPUTE_EXACTSOLVER_H
#define DEVMEM_TEST_RECOMPUTE_EXACTSOLVER_H

#include "Recompute/Problem.h"

#include <cstddef>
#include <optional>

namespace devmem::recompute {

struct ExactResult {
  /// False if the search ran out of states, and so proves nothing.
  bool isProved = true;
  /// None if no schedule is within the limits.
  std::optional<Schedule> schedule;
};

/// The schedule with the fewest iterations, among those within both limits.
/// The problem may have 64 tasks and 64 values. `maxStates` bounds the time.
ExactResult findLeastIterations(const Problem &problem, int64_t maxPeakBytes,
                                double maxIterations, size_t maxStates);

/// The schedule with the least peak, among those within both limits.
ExactResult findLeastPeak(const Problem &problem, int64_t maxPeakBytes,
                          double maxIterations, size_t maxStates);

} // namespace devmem::recompute

#endif // DEVMEM_TEST_RECOMPUTE_EXACTSOLVER_H
