//===- Problems.h - Problems made from seeds --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TEST_RECOMPUTE_PROBLEMS_H
#define DEVMEM_TEST_RECOMPUTE_PROBLEMS_H

#include "Recompute/Problem.h"

namespace devmem::recompute {

/// A graph of `numTasks` tasks with every feature that a task may have. Its
/// last task is a terminator, and it has at most 64 values if `numTasks` is 40
/// or less.
Problem makeRandomProblem(unsigned numTasks, uint64_t seed);

/// A forward pass, a backward pass and the updates of the weights, in at most
/// `maxTasks` tasks. Widths, activations and skip connections vary by layer.
Problem makeTrainingProblem(unsigned maxTasks, uint64_t seed);

} // namespace devmem::recompute

#endif // DEVMEM_TEST_RECOMPUTE_PROBLEMS_H
