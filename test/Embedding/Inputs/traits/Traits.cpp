//===- Traits.cpp - Succeeds if it recognises the traits of MLIR's ops ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/IR/SymbolTable.h"

using namespace mlir;

int main() {
  MLIRContext context;
  OperationName module("builtin.module", &context);
  bool recognised = module.hasTrait<OpTrait::SymbolTable>() &&
                    !module.hasTrait<OpTrait::IsTerminator>();
  return recognised ? 0 : 1;
}
