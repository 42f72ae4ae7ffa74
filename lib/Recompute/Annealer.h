//===- Annealer.h - Simulated annealing of a schedule -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RECOMPUTE_ANNEALER_H
#define DEVMEM_LIB_RECOMPUTE_ANNEALER_H

#include "Graph.h"

namespace devmem::recompute {

struct Candidate {
  Schedule schedule;
  Score score;
};

/// Tries `steps` changes, and returns the best schedule that it has seen, which
/// may be `start`. Tells `onProgress` which share of the steps is done.
Candidate anneal(const Graph &graph, const Candidate &start, uint64_t steps,
                 uint64_t seed, const std::function<void(double)> &onProgress);

} // namespace devmem::recompute

#endif // DEVMEM_LIB_RECOMPUTE_ANNEALER_H
