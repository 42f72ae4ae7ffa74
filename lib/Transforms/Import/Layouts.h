//===- Layouts.h - Allocate memrefs that have a layout ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_IMPORT_LAYOUTS_H
#define DEVMEM_LIB_TRANSFORMS_IMPORT_LAYOUTS_H

#include "devmem/Analysis/FreeGroups.h"
#include "mlir/IR/Builders.h"

namespace mlir::devmem {

/// The identity-layout buffer that holds one of type `type`: itself, or a flat
/// one that spans its strides. Null if it has none, or a negative one.
MemRefType getBackingType(MemRefType type);

/// Why `allocation`, whose type has no backing type, cannot be imported.
Obstacle explainLayout(Operation *allocation);

/// Allocates a buffer of an identity-layout type, with its dynamic extents.
using AllocateFn = function_ref<Value(MemRefType, ValueRange)>;

/// Allocates the backing of a buffer, and views it as `type`. `extents` and
/// `symbols` are the operands that a `memref.alloc` of that type has.
Value createWithBacking(OpBuilder &builder, Location loc, MemRefType type,
                        ValueRange extents, ValueRange symbols,
                        AllocateFn allocate);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_IMPORT_LAYOUTS_H
