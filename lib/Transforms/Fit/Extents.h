//===- Extents.h - The extents of buffers, as bounds and values -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_FIT_EXTENTS_H
#define DEVMEM_LIB_TRANSFORMS_FIT_EXTENTS_H

#include "devmem/Analysis/BufferSizes.h"

namespace mlir::devmem::fit {

/// The most that each extent of `memref` can be at `op`. One without a bound is
/// `ShapedType::kDynamic`.
SmallVector<int64_t> getBounds(Value memref, Operation *op, BufferSizes &sizes);

/// `extents`, with a typical one for each that has no bound.
SmallVector<int64_t> orTypical(ArrayRef<int64_t> extents);

/// The extents of the loops that `maps` lead from, by those of `op`'s buffers.
SmallVector<int64_t> getLoopBounds(Operation *op, ArrayRef<AffineMap> maps,
                                   BufferSizes &sizes);

/// Whether `createExtent` needs neither `memref` nor what that is a view of.
bool isExtentKnown(Value memref, unsigned dimension);

/// One extent of `memref`, from the sizes that it was made with where those are
/// known.
OpFoldResult createExtent(OpBuilder &builder, Location loc, Value memref,
                          unsigned dimension);

} // namespace mlir::devmem::fit

#endif // DEVMEM_LIB_TRANSFORMS_FIT_EXTENTS_H
