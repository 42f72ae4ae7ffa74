//===- Passes.h - devmem's passes -------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TRANSFORMS_PASSES_H
#define DEVMEM_TRANSFORMS_PASSES_H

#include "devmem/Transforms/Options.h"
#include "mlir/Pass/Pass.h"

namespace mlir::devmem {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "devmem/Transforms/Passes.h.inc"

} // namespace mlir::devmem

#endif // DEVMEM_TRANSFORMS_PASSES_H
