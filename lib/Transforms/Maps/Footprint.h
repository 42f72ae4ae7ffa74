//===- Footprint.h - What a loop or a function may touch --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_MAPS_FOOTPRINT_H
#define DEVMEM_LIB_TRANSFORMS_MAPS_FOOTPRINT_H

#include "Effects.h"

#include "mlir/Analysis/CFGLoopInfo.h"

namespace mlir::devmem::maps {

/// The effects of `op` and all in it, in terms of values that dominate it. For
/// a function or a target region the terms are its arguments. Memory that it
/// allocates itself is left out.
Effects findFootprint(Operation *op, Program &program);

/// The same for a loop of blocks, in terms of values that dominate the loop.
Effects findFootprint(const CFGLoop &loop, Program &program);

/// Restates `effects`, which happen at `op`, so that the size of each object is
/// known, or else it is an argument of the function.
Effects findObjects(const Effects &effects, Operation *op, Program &program);

} // namespace mlir::devmem::maps

#endif // DEVMEM_LIB_TRANSFORMS_MAPS_FOOTPRINT_H
