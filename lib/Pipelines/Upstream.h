//===- Upstream.h - Upstream's passes on the way to C -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PIPELINES_UPSTREAM_H
#define DEVMEM_LIB_PIPELINES_UPSTREAM_H

#include "mlir/Pass/PassManager.h"

namespace mlir::devmem {

/// Makes parallel loops run in order.
void addSequencingPasses(OpPassManager &pm);

/// Lowers compute ops to what `--devmem-convert-to-c` takes.
void addScalarPasses(OpPassManager &pm);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_PIPELINES_UPSTREAM_H
