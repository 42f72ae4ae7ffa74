//===- AssignSpaces.cpp - The --devmem-assign-spaces pass -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils.h"
#include "devmem/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::devmem {
#define GEN_PASS_DEF_ASSIGNSPACESPASS
#include "devmem/Transforms/Passes.h.inc"
} // namespace mlir::devmem

using namespace mlir;
using namespace mlir::devmem;

namespace {
struct AssignSpacesPass
    : MemoryPass<mlir::devmem::impl::AssignSpacesPassBase<AssignSpacesPass>> {
  using MemoryPass::MemoryPass;

  LogicalResult runOnModule(ModuleOp module) override {
    return emitError(module.getLoc(), "moving buffers is not implemented");
  }
};
} // namespace
