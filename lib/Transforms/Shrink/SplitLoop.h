//===- SplitLoop.h - Splits a linalg op's parallel loop ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_SHRINK_SPLITLOOP_H
#define DEVMEM_LIB_TRANSFORMS_SHRINK_SPLITLOOP_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::devmem {

/// Whether `operand` can get several dimensions in the place of `dimension`,
/// with every sum still in its order.
bool canSplitLoop(OpOperand &operand, unsigned dimension);

/// A `linalg.generic` in front of the operand's op that does the same, with
/// `view` for the operand. That has `extents` in the place of `dimension`.
Operation *splitLoop(OpOperand &operand, unsigned dimension,
                     ArrayRef<int64_t> extents, Value view);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_SHRINK_SPLITLOOP_H
