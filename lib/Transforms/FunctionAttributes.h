//===- FunctionAttributes.h - What functions tell LLVM ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_FUNCTIONATTRIBUTES_H
#define DEVMEM_LIB_TRANSFORMS_FUNCTIONATTRIBUTES_H

#include "devmem/Support/Compatibility.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::devmem {

/// The name under which `function` holds what will be the attribute `name` of
/// its `llvm.func`.
inline std::string getLLVMAttrName(Operation *function, StringRef name) {
  return ((isa<LLVM::LLVMFuncOp>(function) ? "" : kLLVMFuncAttrPrefix) + name)
      .str();
}

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_FUNCTIONATTRIBUTES_H
