//===- Reorder.h - Reorders ops to lower the peak ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_SHRINK_REORDER_H
#define DEVMEM_LIB_TRANSFORMS_SHRINK_REORDER_H

#include "devmem/Analysis/ModuleBuffers.h"

namespace mlir::devmem {

/// What `--devmem-reorder` does, to one function. Returns whether any op moved.
bool reorderFunction(FunctionOpInterface function, ModuleBuffers &buffers);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_SHRINK_REORDER_H
