//===- ElideCopies.h - Views in the place of copies -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_ELIDECOPIES_ELIDECOPIES_H
#define DEVMEM_LIB_TRANSFORMS_ELIDECOPIES_ELIDECOPIES_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::devmem {

/// A buffer that only views, copies and linalg ops of its own block use. All
/// its aliases are in sight, and nothing depends on its address.
struct Temporary {
  struct Access {
    OpOperand *operand;
    unsigned position;
    bool isWrite;

    Operation *getOp() const { return operand->getOwner(); }
  };

  memref::AllocOp alloc;
  /// In order, with an op's reads before its writes. Never empty.
  SmallVector<Access> accesses;
  /// Each after its source.
  SmallVector<Operation *> views;

  unsigned getLastPosition() const { return accesses.back().position; }
  /// Whether an op after `from`, up to and including `to`, writes it.
  bool isWritten(unsigned from, unsigned to) const;
};

/// The temporaries of one block. Rewrites may add views, and may move or erase
/// the ops that write only temporaries.
class BlockTemporaries {
public:
  explicit BlockTemporaries(Block &block);

  /// The temporary that `value` is, or is a view of, as it is used now.
  std::optional<Temporary> find(Value value) const;

  unsigned getNumPositions() const { return borrowedWrites.size(); }
  unsigned getPosition(Operation *op) const { return positions.at(op); }
  /// Whether `value` can be used in front of `op`.
  bool isAvailable(Value value, Operation *op) const;
  /// Whether an op after `from`, up to and including `to`, may write or free
  /// an argument of the function or a global.
  bool isBorrowedWritten(unsigned from, unsigned to) const {
    return borrowedWrites[from] != borrowedWrites[to];
  }

  /// Whether a call or an assertion is at `from`, or between that and `to`.
  bool isGuarded(unsigned from, unsigned to) const {
    return guards[from] < guards[to];
  }

  void moveBefore(Operation *op, Operation *next);
  void erase(Operation *op);
  /// Erases what has lost its users, of the views and the allocation.
  void eraseUnused(const Temporary &temporary);

private:
  Block &block;
  /// An op that has moved has the position of the one that it went before.
  DenseMap<Operation *, unsigned> positions;
  /// How many ops up to each position may write such memory.
  SmallVector<unsigned> borrowedWrites;
  /// How many calls and assertions are in front of each position.
  SmallVector<unsigned> guards;
};

/// An estimate of the bytes of a block's temporaries that are live at each
/// position.
class LiveBytes {
public:
  LiveBytes(Block &block, const BlockTemporaries &temporaries);

  /// Moves `inner`, which is live from `first` on, into `padded`, unless that
  /// would raise the peak. Returns whether it did.
  bool tryToEmbed(const Temporary &inner, unsigned first,
                  const Temporary &padded);

private:
  SmallVector<double> bytes;
  double peak = 0;
};

/// What `value` is a view of, or else `value` itself.
Value getViewedBuffer(Value value);

/// Whether `op` is a linalg op that works on operands of any strides.
bool takesAnyStrides(Operation *op);

/// Whether the operand's op sets each of its elements once, from elements of
/// its inputs alone.
bool isElementwiseResult(OpOperand &operand);

/// The input of a linalg op that only moves elements from there to all of its
/// output. Null for any other op.
OpOperand *getCopiedInput(Operation *op);

/// If `op` copies, transposes or broadcasts into a temporary, has the readers
/// of that read a view of the source, and erases `op`.
bool readFromSource(Operation *op, BlockTemporaries &temporaries);

/// If `copy` pads a temporary, has that computed inside the padded one, and
/// erases `copy`.
bool computeInsidePadding(memref::CopyOp copy, BlockTemporaries &temporaries,
                          LiveBytes &live);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_ELIDECOPIES_ELIDECOPIES_H
