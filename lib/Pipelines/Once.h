//===- Once.h - Passes that a module goes through once ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PIPELINES_ONCE_H
#define DEVMEM_LIB_PIPELINES_ONCE_H

#include "mlir/Pass/PassManager.h"

namespace mlir::devmem {

/// Runs `passes` and marks the module, unless it has that mark and no devmem
/// op. Nothing else tells a pipeline's output from a program that is still to
/// be given its frees and its plan.
std::unique_ptr<Pass> createOncePass(const OpPassManager &passes);

void registerOncePass();

} // namespace mlir::devmem

#endif // DEVMEM_LIB_PIPELINES_ONCE_H
