//===- BufferUse.h - What each kind of op does with a buffer ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_ANALYSIS_BUFFERUSE_H
#define DEVMEM_LIB_ANALYSIS_BUFFERUSE_H

#include "Waits.h"
#include "devmem/Analysis/BufferFlow.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/ADT/IntEqClasses.h"

namespace mlir::devmem {

/// What the uses of one function's buffers have in common.
struct UseCache {
  Waits waits;
  /// Where each op that enters or leaves a region passes its operands.
  DenseMap<Operation *, RegionBranchSuccessorMapping> branchTargets;
  /// For calls, which may have thousands of operands.
  DenseMap<Operation *, bool> asynchronousCalls;
  /// The innermost op around each region that does not run it in order.
  DenseMap<Region *, Operation *> concurrentParents;
};

struct BufferFlow::Memo {
  UseCache uses;
  DominanceInfo dominance;
  /// The nodes that the graph connects.
  llvm::IntEqClasses relatives;
  /// The nodes that are made from others, the last to be defined first.
  SmallVector<unsigned> undefined;
  /// Those that have been defined by `position`, and may still be in use.
  SmallVector<unsigned> inUse;
  std::optional<unsigned> position;
};

/// The origin of a memref value that is not the result of a call.
Origin findOrigin(Value value);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_ANALYSIS_BUFFERUSE_H
