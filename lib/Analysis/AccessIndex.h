//===- AccessIndex.h - Who touches each buffer, in order --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_ANALYSIS_ACCESSINDEX_H
#define DEVMEM_LIB_ANALYSIS_ACCESSINDEX_H

#include "devmem/Analysis/BufferFlow.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::devmem {

/// Lists the views and the uses of a function's buffers, on demand. It stays
/// true while views are added, and ops are moved and erased through it.
class AccessIndex {
public:
  /// Of an op that is new, or of a use outside its buffer's block.
  static constexpr unsigned kNoPosition = ~0u;

  /// A use of a buffer, other than by one of its `views`.
  struct Access {
    OpOperand *operand;
    /// The op of the buffer's block that is the user, or holds it. May be null.
    Operation *step;
    unsigned position;
    BufferEffect effect;
    /// Whether the operand has all the buffer's elements.
    bool seesAll;

    Operation *getOp() const { return operand->getOwner(); }
    bool isWrite() const { return hasAny(effect, BufferEffect::Write); }
  };

  struct History {
    /// In order, with an op's reads before its writes.
    SmallVector<Access> accesses;
    /// Those in its block that keep its pointer, each after its source.
    SmallVector<Operation *> views;
  };

  explicit AccessIndex(const BufferFlow &flow) : flow(flow) {}

  /// The result is valid until the next call.
  const History &get(Value buffer);
  unsigned getPosition(Operation *op) const { return getSpan(op).first; }
  Span getSpan(Operation *op) const;
  /// One value for all that may be the same buffer. Whatever the function did
  /// not allocate, or has lost track of, gets null.
  Value getAliasClass(Value value);

  /// To be called when the operands of `op` have changed.
  void forget(Operation *op);
  /// `op` then has the position of `next`.
  void moveBefore(Operation *op, Operation *next);
  void erase(Operation *op);
  /// Erases `op`, whose place `successor` has taken.
  void replace(Operation *op, Operation *successor);

private:
  const BufferFlow &flow;
  DenseMap<Value, History> histories;
  DenseMap<Operation *, Span> changedSpans;
  llvm::EquivalenceClasses<Value> classes;
};

} // namespace mlir::devmem

#endif // DEVMEM_LIB_ANALYSIS_ACCESSINDEX_H
