//===- Completion.h - When asynchronous work is over ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_ANALYSIS_COMPLETION_H
#define DEVMEM_ANALYSIS_COMPLETION_H

#include "mlir/IR/Operation.h"

namespace mlir::devmem {

/// Whether the work of `op`, or of its regions, may go on after control has
/// passed it.
bool isAsynchronous(Operation *op);

/// An op that runs on every path after the asynchronous `op`, or is around it,
/// and at whose end that work is over. Null if none is found.
Operation *findWait(Operation *op);

} // namespace mlir::devmem

#endif // DEVMEM_ANALYSIS_COMPLETION_H
