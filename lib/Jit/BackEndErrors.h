//===- BackEndErrors.h - Errors of LLVM's back ends -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_JIT_BACKENDERRORS_H
#define DEVMEM_LIB_JIT_BACKENDERRORS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace llvm {
class LLVMContext;
} // namespace llvm

namespace mlir::devmem {

/// Runs `work` on IR of `context`, and gives the error with which LLVM would
/// have ended the process. If that is `isFatal`, what the work owned is lost,
/// and the context and its modules must be leaked too.
llvm::Error catchBackEndErrors(llvm::LLVMContext &context, bool &isFatal,
                               llvm::function_ref<llvm::Error()> work);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_JIT_BACKENDERRORS_H
