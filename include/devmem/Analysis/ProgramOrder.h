//===- ProgramOrder.h - A function as a line of positions -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_ANALYSIS_PROGRAMORDER_H
#define DEVMEM_ANALYSIS_PROGRAMORDER_H

#include "devmem/Interfaces/BufferOpInterface.h"
#include "llvm/ADT/DenseMap.h"

#include <deque>
#include <limits>
#include <vector>

namespace mlir::devmem {

/// The positions from `first` to `last`, both included. Empty by default.
struct Span {
  unsigned first = std::numeric_limits<unsigned>::max();
  unsigned last = 0;

  bool empty() const { return first > last; }
  bool contains(unsigned position) const {
    return first <= position && position <= last;
  }
  bool contains(Span other) const {
    return first <= other.first && other.last <= last;
  }
  void join(Span other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
  bool operator==(Span other) const {
    return first == other.first && last == other.last;
  }
};

/// Whether one of the sorted `positions` is in `span`.
bool anyWithin(ArrayRef<unsigned> positions, Span span);

inline Execution getExecution(Operation *op) {
  return BufferRegionOpInterface(op).getRegionExecution();
}

/// Numbers the ops of a function so that, outside loops, control only moves to
/// higher positions. An op's span covers its regions; the arms of a branch
/// follow one another. The numbering describes the IR as it was when it was
/// built: ops that are added later have no position.
class ProgramOrder {
public:
  /// Code that may run repeatedly: the regions of a loop or of a concurrent
  /// op, or one block of a cycle in a control-flow graph.
  struct Loop {
    /// A value defined here is defined anew before each of its uses here.
    Span iteration;
    /// All that may run between two iterations.
    Span extent;
    const Loop *parent;
    /// The op that repeats, or null for a cycle of blocks.
    Operation *op;
    /// The region that holds the cycle of blocks, or null for an op.
    Region *region;
  };

  explicit ProgramOrder(Operation *function);

  bool contains(Operation *op) const { return opSpans.contains(op); }
  Span getSpan(Operation *op) const { return opSpans.at(op); }
  Span getSpan(Block *block) const { return blocks.at(block).span; }
  /// The position from which `value` can be used.
  unsigned getDefinition(Value value) const;

  /// The innermost loop around `block`, if any.
  const Loop *getLoop(Block *block) const { return blocks.at(block).loop; }
  bool isReachable(Block *block) const { return blocks.at(block).reachable; }

  /// The positions during which `user` keeps `value` in use: its own or, if it
  /// is in loops that do not define `value`, the whole of the outermost.
  Span getUseSpan(Value value, Operation *user) const;

  /// The innermost block around `from` that covers `span`. An entry block
  /// stands for its whole region.
  Block *getCoveringBlock(Block *from, Span span) const;
  /// The last position of `block`, or of its region if `position` is beyond.
  unsigned getEnd(Block *block, unsigned position) const;

  /// The first op of `block` that uses `value`, itself or in its regions, or
  /// else the block's last op.
  Operation *getFirstUser(Value value, Block *block) const;

  /// The ops in front of which to put code that must run once, on every path
  /// from `block`, after `position`. If that is past the end of `block`, which
  /// must then be an entry block, they are the exits of its region. Null stands
  /// for the end of a block that has no terminator.
  SmallVector<Operation *, 1> getPointsAfter(Block *block,
                                             unsigned position) const;

private:
  struct BlockInfo {
    Span span;
    const Loop *loop;
    bool reachable;
  };

  void number(Operation *op, const Loop *loop, bool reachable);
  void number(Block *block, const Loop *loop, bool reachable);
  void number(Region &region, const Loop *loop, bool reachable);
  unsigned nextPosition() const { return opAtPosition.size(); }

  DenseMap<Operation *, Span> opSpans;
  DenseMap<Block *, BlockInfo> blocks;
  /// The last position of each region that has several blocks.
  DenseMap<Region *, unsigned> regionEnds;
  /// Null where a block begins.
  std::vector<Operation *> opAtPosition;
  std::deque<Loop> loops;
};

} // namespace mlir::devmem

#endif // DEVMEM_ANALYSIS_PROGRAMORDER_H
