//===- ReorderTrial.h - What reorder=true would have done -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_MATERIALIZE_REORDERTRIAL_H
#define DEVMEM_LIB_TRANSFORMS_MATERIALIZE_REORDERTRIAL_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::devmem {

/// Reorders the ops of a module that is already imported, as if it were not.
/// Returns whether any moved. It is for advice, and so for a copy.
bool reorderAsIfBeforeImport(ModuleOp module);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_MATERIALIZE_REORDERTRIAL_H
