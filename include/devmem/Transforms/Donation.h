//===- Donation.h - Donation outside pipelines-------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TRANSFORMS_DONATION_H
#define DEVMEM_TRANSFORMS_DONATION_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::devmem {

/// Verifies each donation in `module`, and makes those of tensors visible to
/// One-Shot Bufferize. It then copies a tensor that a caller in the module
/// donates and still needs. `--devmem-donate` does this too.
LogicalResult prepareDonations(ModuleOp module);

/// Removes the marks of donations, for a lowering that will not keep them.
void ignoreDonations(ModuleOp module);

} // namespace mlir::devmem

#endif // DEVMEM_TRANSFORMS_DONATION_H
