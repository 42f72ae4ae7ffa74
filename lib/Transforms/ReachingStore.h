//===- ReachingStore.h - Sees through a stack variable ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_REACHINGSTORE_H
#define DEVMEM_LIB_TRANSFORMS_REACHINGSTORE_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::devmem {

/// The store whose value `load` gives on every path, or null. The caller must
/// know that only `llvm.store` ops to that very address change the variable.
LLVM::StoreOp findReachingStore(LLVM::LoadOp load);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_REACHINGSTORE_H
