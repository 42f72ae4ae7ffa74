//===- ElideCopies.h - Views in the place of copies -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_SHRINK_ELIDECOPIES_H
#define DEVMEM_LIB_TRANSFORMS_SHRINK_ELIDECOPIES_H

#include "Analysis/AccessIndex.h"
#include "Analysis/MemoryProfile.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::devmem {

/// A buffer that only views, copies and ops that take any strides use, all in
/// its own block. Its aliases are in sight, and nothing depends on its address.
/// It has an access, and each reads or writes.
struct Temporary : AccessIndex::History {
  using Access = AccessIndex::Access;

  memref::AllocOp alloc;

  unsigned getLastPosition() const { return accesses.back().position; }
  /// Whether an op after `from`, up to and including `to`, writes it.
  bool isWritten(unsigned from, unsigned to) const;
};

/// The temporary of `block` that `value` is, or is a view of, as it is used
/// now.
std::optional<Temporary> findTemporary(Value value, Block *block,
                                       AccessIndex &index);

/// Whether `op` works on operands of any strides, and is done when it returns.
bool takesAnyStrides(Operation *op);

/// The input of a linalg op that only moves elements from there to all of its
/// output. Null for any other op.
OpOperand *getCopiedInput(Operation *op);

/// If `op` copies, transposes or broadcasts into a temporary, has the readers
/// of that read a view of the source, and erases `op`. At `borrowedWrites`, an
/// argument or a global may be written.
bool readFromSource(Operation *op, AccessIndex &index,
                    ArrayRef<unsigned> borrowedWrites);

/// If `copy` pads a temporary, has that computed inside the padded one, and
/// erases `copy`. At `guards`, the program may end or call.
bool computeInsidePadding(memref::CopyOp copy, AccessIndex &index,
                          MemoryProfile &profile, ArrayRef<unsigned> guards);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_SHRINK_ELIDECOPIES_H
