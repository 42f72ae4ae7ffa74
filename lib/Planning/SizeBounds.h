//===- SizeBounds.h - The most that an allocation takes ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PLANNING_SIZEBOUNDS_H
#define DEVMEM_LIB_PLANNING_SIZEBOUNDS_H

#include "Layout.h"

namespace mlir::devmem {

/// A size with each dynamic extent at its declared or proved bound.
struct SizeBound {
  double bytes = 0;
  /// With what any back end may add, for alignment and rounding.
  double padded = 0;
  /// A buffer that has no bound, and counts with typical extents.
  LocationAttr unbounded;

  /// Makes this a bound on `other` too.
  void join(const SizeBound &other);
};

/// Of a ranked buffer, by its type and its extents.
SizeBound boundBuffer(Value buffer, PlanContext &context);
SizeBound boundArena(const PackedArena &packed, PlanContext &context);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_PLANNING_SIZEBOUNDS_H
