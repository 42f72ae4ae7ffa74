//===- Temporaries.h - Pools omp.target_allocmem's temporaries --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_MATERIALIZE_TEMPORARIES_H
#define DEVMEM_LIB_TRANSFORMS_MATERIALIZE_TEMPORARIES_H

#include "devmem/Transforms/Passes.h"

namespace mlir::devmem {

/// Marks a `devmem.target_allocmem` that need not be a vendor call: the one
/// `devmem.target_freemem` of its result is all that ever frees it.
inline constexpr StringLiteral kTemporaryAttrName = "devmem.temporary";

/// Marks each `omp.target_allocmem` that a later op of its block frees, and
/// gives that op the allocation's result, whichever way it got the address.
void markTemporaries(ModuleOp module);

/// Makes the marked allocations storage from the default pool, or only removes
/// the marks. `alignment` is the option's value.
void placeTemporaries(ModuleOp module, PoolChoice pool, uint64_t alignment);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_MATERIALIZE_TEMPORARIES_H
