//===- Completion.h - When asynchronous work is over ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_ANALYSIS_COMPLETION_H
#define DEVMEM_ANALYSIS_COMPLETION_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseMap.h"

namespace mlir::devmem {

/// Whether the work of `op`, or of its regions, may go on after control has
/// passed it.
bool isAsynchronous(Operation *op);

/// Finds where asynchronous work is over. It remembers its answers, so it is
/// stale once the IR changes.
class Waits {
public:
  /// An op that runs on every path after the asynchronous `op`, or is around
  /// it, and at whose end that work is over. Null if none is found.
  Operation *find(Operation *op);

private:
  Operation *findForFutures(Operation *op);
  Operation *findForGroup(Value group, Operation *since);
  Operation *findForTask(Operation *task);
  /// The next op of the block that waits for the team's tasks or, with
  /// `orChildren`, for the current task's children.
  Operation *findNextTaskWait(Operation *op, bool orChildren);

  DenseMap<Operation *, Operation *> ofFutures, nextTaskWaits[2];
  DenseMap<Value, SmallVector<Operation *, 1>> ofGroups;
};

/// As `Waits::find`, for one question.
inline Operation *findWait(Operation *op) { return Waits().find(op); }

/// Each use that takes the value out of `future`, with what it gets. None
/// unless `future` is a task's result, and all who read it are in sight.
std::optional<SmallVector<std::pair<Operation *, Value>>>
findReaders(Value future);

} // namespace mlir::devmem

#endif // DEVMEM_ANALYSIS_COMPLETION_H
