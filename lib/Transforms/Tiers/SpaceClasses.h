//===- SpaceClasses.h - Values that change space together -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_TIERS_SPACECLASSES_H
#define DEVMEM_LIB_TRANSFORMS_TIERS_SPACECLASSES_H

#include "Transforms/Groups.h"
#include "devmem/Analysis/FreeGroups.h"

namespace mlir::devmem::tiers {

/// Memref values whose types must name one memory space: buffers, their views,
/// and all that branches, loops and calls pass in their place.
struct SpaceClass {
  SmallVector<Value> values;
  SmallVector<Operation *, 1> allocations;
  /// The functions that return one of the values, and as which result.
  SmallVector<std::pair<FunctionOpInterface, unsigned>, 0> results;
  /// Why they must stay in their space, if they must.
  std::optional<Obstacle> obstacle;

  /// That of the first allocation.
  Attribute getSpace() const;
  /// Changes the types, and the signatures that have them.
  void moveTo(Attribute space) const;
};

/// Those that have an allocation, in program order with callees first.
std::vector<SpaceClass> findSpaceClasses(const Group &group,
                                         const ModuleBuffers &buffers);

} // namespace mlir::devmem::tiers

#endif // DEVMEM_LIB_TRANSFORMS_TIERS_SPACECLASSES_H
