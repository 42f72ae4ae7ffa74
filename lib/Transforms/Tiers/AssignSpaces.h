//===- AssignSpaces.h - The --devmem-assign-spaces pass ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_TIERS_ASSIGNSPACES_H
#define DEVMEM_LIB_TRANSFORMS_TIERS_ASSIGNSPACES_H

#include "devmem/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::devmem {

/// With these passes in the place of the option `lowering`.
std::unique_ptr<Pass>
createAssignSpacesPass(const AssignSpacesPassOptions &options,
                       OpPassManager lowering);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_TIERS_ASSIGNSPACES_H
