//===- BufferUse.h - What each kind of op does with a buffer ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_ANALYSIS_BUFFERUSE_H
#define DEVMEM_LIB_ANALYSIS_BUFFERUSE_H

#include "devmem/Analysis/BufferFlow.h"

namespace mlir::devmem {

/// The origin of a memref value that is not the result of a call.
Origin findOrigin(Value value);

/// Whether `op` makes a view whose aligned pointer may differ from its
/// source's.
bool shiftsPointer(Operation *op);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_ANALYSIS_BUFFERUSE_H
