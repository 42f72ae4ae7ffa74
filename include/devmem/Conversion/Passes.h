//===- Passes.h - Conversions out of the devmem dialect ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_CONVERSION_PASSES_H
#define DEVMEM_CONVERSION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::devmem {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "devmem/Conversion/Passes.h.inc"

/// Makes --convert-to-llvm lower devmem ops as --convert-devmem-to-openmp does.
void registerConvertDevmemToLLVMInterface(DialectRegistry &registry);

} // namespace mlir::devmem

#endif // DEVMEM_CONVERSION_PASSES_H
