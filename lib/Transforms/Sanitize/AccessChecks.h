//===- AccessChecks.h - Checks in front of ops that use memory --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_SANITIZE_ACCESSCHECKS_H
#define DEVMEM_LIB_TRANSFORMS_SANITIZE_ACCESSCHECKS_H

#include "SanitizerCalls.h"

namespace mlir::devmem {

/// Checks that the memrefs that `op` reads or writes are live, and as far as
/// the op tells which elements it uses, that those are in bounds. `op` is host
/// code; a kernel launch counts as using all that it is given.
void insertAccessChecks(SanitizerCalls &calls, Operation *op,
                        const DataLayout &layout);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_SANITIZE_ACCESSCHECKS_H
