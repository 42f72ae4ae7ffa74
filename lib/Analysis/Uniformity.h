//===- Uniformity.h - What all threads of a workgroup agree on --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_ANALYSIS_UNIFORMITY_H
#define DEVMEM_LIB_ANALYSIS_UNIFORMITY_H

#include "mlir/IR/Dominance.h"
#include "mlir/IR/Operation.h"

namespace mlir::devmem {

/// Finds the blocks of a kernel that the threads of a workgroup run together:
/// all of them or none, equally often. It takes time in proportion to the
/// kernel.
class Uniformity {
public:
  /// Without a race, threads that load from one address get one value, unless
  /// they `takeTurns`, as under a lock.
  Uniformity(Operation *kernel, bool takeTurns);

  bool isUniform(Block *block) const { return !causes.contains(block); }
  /// The branch or loop at which threads may part, if `block` is not uniform.
  Operation *getCause(Block *block) const { return causes.lookup(block); }

private:
  void markValues(ValueRange values);
  void markBlock(Block *block, Operation *cause);
  void markChoice(Operation *op);
  void markBranch(Operation *branch);
  void visitUse(OpOperand &use);

  Operation *kernel;
  /// The values that may differ between threads.
  DenseSet<Value> divergent;
  SmallVector<Value> pending;
  DenseMap<Block *, Operation *> causes;
  PostDominanceInfo postDominance;
};

} // namespace mlir::devmem

#endif // DEVMEM_LIB_ANALYSIS_UNIFORMITY_H
