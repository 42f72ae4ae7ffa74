//===- WorkOrder.h - Which queued work comes before which -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_CHECK_WORKORDER_H
#define DEVMEM_LIB_TRANSFORMS_CHECK_WORKORDER_H

#include "Condition.h"
#include "mlir/IR/Operation.h"

#include <deque>

namespace mlir::devmem::check {

/// A place in a line of work items, each of which waits for the one before.
struct Tick {
  unsigned line, index;
};

/// A vector clock: the last item of each line that something waits for.
using Clock = SmallVector<Tick, 2>;

/// An access to memory by an op that may return before it is done.
struct Work {
  Operation *op;
  Tick tick;
  /// The executions in which it was queued, and the host has not waited.
  Condition unfinished;
  bool isWrite, isWhole, isSlice, isVague;
  /// The stream that it is on, if that came from outside the function and so
  /// may be any other such stream.
  const void *borrowedStream;
  /// How many loops had been entered when it was queued.
  unsigned loopsEntered;
};

/// Orders the work of streams, gpu tokens and async tasks.
class WorkOrder {
public:
  /// Adds an item that waits for `clock`, and becomes its first tick.
  void advance(Clock &clock);
  /// Makes `clock` wait for `other` too.
  void join(Clock &clock, const Clock &other);
  static bool isBefore(const Work &work, const Clock &clock);

  Work *add(const Work &work);
  /// The host waits, in the executions `when`.
  void wait(const Clock &clock, Condition when);
  void waitForAll(Condition when);
  bool hasWaited() const { return waited; }

private:
  struct Line {
    unsigned last = 0;
    std::vector<Work *> unfinished;
  };

  void wait(Tick tick, Condition when);

  std::deque<Work> items;
  std::vector<Line> lines;
  std::vector<unsigned> busyLines;
  bool waited = false;
};

} // namespace mlir::devmem::check

#endif // DEVMEM_LIB_TRANSFORMS_CHECK_WORKORDER_H
