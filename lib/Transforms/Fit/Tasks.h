//===- Tasks.h - A block as a problem of recomputation ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_FIT_TASKS_H
#define DEVMEM_LIB_TRANSFORMS_FIT_TASKS_H

#include "BlockRewriter.h"
#include "Recompute/Problem.h"

namespace mlir::devmem::fit {

namespace recompute = ::devmem::recompute;

/// A task is all the steps that write a temporary before any other reads it,
/// such as a fill and the sum into it. A value is a buffer of the model.
class Tasks {
public:
  /// Steps whose work is not certain are repeatable only if `repeatsAnyWork`.
  Tasks(const BlockModel &model, bool repeatsAnyWork);

  const recompute::Problem &getProblem() const { return problem; }

  void apply(const recompute::Schedule &schedule, Changes &changes) const;

private:
  const BlockModel &model;
  recompute::Problem problem;
  /// Those of each task.
  std::vector<SmallVector<unsigned, 2>> steps;
  /// The buffer of each value.
  std::vector<unsigned> buffers;
};

} // namespace mlir::devmem::fit

#endif // DEVMEM_LIB_TRANSFORMS_FIT_TASKS_H
