//===- Fills.h - Ops that can run at any time -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_SHRINK_FILLS_H
#define DEVMEM_LIB_TRANSFORMS_SHRINK_FILLS_H

#include "devmem/Interfaces/BufferOpInterface.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace mlir::devmem {

/// Whether all that `op` does is to write its one buffer, from scalars.
inline bool isFillLike(Operation *op) {
  auto linalgOp = dyn_cast_if_present<linalg::LinalgOp>(op);
  auto check = [](Operation *inner) {
    return isPure(inner) && llvm::none_of(inner->getOperands(), isBuffer)
               ? WalkResult::advance()
               : WalkResult::interrupt();
  };
  return linalgOp && BufferOpInterface(op).acceptsAnyStrides() &&
         llvm::count_if(op->getOperands(), isBuffer) == 1 &&
         !linalgOp.getBlock()->walk(check).wasInterrupted();
}

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_SHRINK_FILLS_H
