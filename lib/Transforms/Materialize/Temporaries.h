//===- Temporaries.h - Pools omp.target_allocmem's temporaries --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_MATERIALIZE_TEMPORARIES_H
#define DEVMEM_LIB_TRANSFORMS_MATERIALIZE_TEMPORARIES_H

#include "devmem/Transforms/Passes.h"

namespace mlir::devmem {

/// Marks a `devmem.target_allocmem` that need not be a vendor call: the
/// `devmem.target_freemem` ops of its result are all that ever free it.
inline constexpr StringLiteral kTemporaryAttrName = "devmem.temporary";

/// Marks each `omp.target_allocmem` that each path through its region frees,
/// and gives those frees its result, whichever way they got the address.
void markTemporaries(ModuleOp module);

/// Makes the marked allocations storage from the default pool, or only removes
/// the marks. `alignment` is the option's value.
void placeTemporaries(ModuleOp module, PoolChoice pool, uint64_t alignment);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_MATERIALIZE_TEMPORARIES_H
