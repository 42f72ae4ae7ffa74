//===- Geometry.h - Where a view's elements lie in its buffer ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_FIT_GEOMETRY_H
#define DEVMEM_LIB_TRANSFORMS_FIT_GEOMETRY_H

#include "devmem/Analysis/BufferSizes.h"

namespace mlir::devmem::fit {

/// The place of each element of a view, counted in elements of `base`. A buffer
/// with dynamic extents is laid out as if those were at their bounds. That
/// keeps elements apart just as the real layout does.
struct Geometry {
  struct Dim {
    int64_t size, stride;
  };

  Value base;
  /// How many places `base` has.
  int64_t elements;
  int64_t offset;
  /// One of size 1 has the stride 0.
  SmallVector<Dim, 4> dims;

  /// Whether each element has a place of its own.
  bool isInjective() const;
};

/// That of `view` at `op`, in the outermost memref for which it is known.
std::optional<Geometry> findGeometry(Value view, Operation *op,
                                     BufferSizes &sizes);

} // namespace mlir::devmem::fit

#endif // DEVMEM_LIB_TRANSFORMS_FIT_GEOMETRY_H
