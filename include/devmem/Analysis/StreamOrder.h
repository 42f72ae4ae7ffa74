//===- StreamOrder.h - What streams and waits order -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_ANALYSIS_STREAMORDER_H
#define DEVMEM_ANALYSIS_STREAMORDER_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseMap.h"

namespace mlir::devmem {

/// The one stream on which `op` queues its work: a `!devmem.stream` operand, or
/// a stream that was cast to a gpu op's token. Null if it has none, or several.
Value getStream(Operation *op);

/// Follows queued work to the point where the host knows that it is over.
///
/// Memory may change hands sooner than that: whatever is queued behind the
/// work, on its stream or on one that waits for it, cannot overtake it. Only
/// the other accesses, by the host and by unrelated streams, can.
class StreamOrder {
public:
  struct Completion {
    /// A `devmem.stream.synchronize` that always follows the work, in its block
    /// or one around it, and waits for it. Null if none is found.
    Operation *wait = nullptr;
    /// The last op before `wait` that may touch any memory while the work runs,
    /// itself or in its regions. Null if there is none. Loops that are around
    /// the work but not around `wait` must be counted whole besides.
    Operation *lastConcurrent = nullptr;
  };

  /// For the work that `op`, or an op in its regions, queues on `stream`.
  Completion findCompletion(Operation *op, Value stream) const;

private:
  /// Consecutive ops of a block that are alike in how they use streams.
  struct Step {
    enum Kind { Access, Wait, Synchronize } kind;
    /// For an access, a null stream is the host. For a wait, the waiting stream
    /// and then the other.
    SmallVector<Value, 2> streams;
    Operation *last;
  };

  ArrayRef<Step> getSteps(Block *block) const;

  mutable DenseMap<Block *, std::vector<Step>> steps;
};

} // namespace mlir::devmem

#endif // DEVMEM_ANALYSIS_STREAMORDER_H
