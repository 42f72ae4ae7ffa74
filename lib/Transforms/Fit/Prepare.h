//===- Prepare.h - Brings buffers into sight for fit ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_FIT_PREPARE_H
#define DEVMEM_LIB_TRANSFORMS_FIT_PREPARE_H

#include "Transforms/Shrink/ElideCopies.h"

namespace mlir::devmem::fit {

/// `function` and all that it calls, directly or not, with callees first.
SmallVector<FunctionOpInterface> findCallees(FunctionOpInterface function,
                                             const Calls &calls);

/// Removes what would pin the temporaries of `function` and of its callees:
/// their frees, which are inferred instead, questions about their extents, and
/// the copies that `elision` covers.
void prepare(ModuleOp module, FunctionOpInterface function, Elision elision);

/// Replaces the calls of private functions that have buffers by their bodies,
/// so that loops and repeats can span them. Returns whether there were any.
bool inlineCallees(ModuleOp module, FunctionOpInterface function);

} // namespace mlir::devmem::fit

#endif // DEVMEM_LIB_TRANSFORMS_FIT_PREPARE_H
