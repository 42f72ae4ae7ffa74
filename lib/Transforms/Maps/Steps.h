//===- Steps.h - Where a function tells the runtime what --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_MAPS_STEPS_H
#define DEVMEM_LIB_TRANSFORMS_MAPS_STEPS_H

#include "Construct.h"

namespace mlir::devmem::maps {

/// The calls that go in front of one op, or after it.
struct Step {
  Operation *op;
  /// With an obstacle, everything is released.
  Effects effects = {};
  /// Set for a construct, and for the end of a data region.
  Operation *construct = nullptr;
  /// Set for a call to a function that has steps too.
  FunctionOpInterface callee = {};
  /// Memory that the op allocates.
  std::optional<Touch> made = std::nullopt;
  /// Whether a loop runs it, and may also run a region.
  bool isRepeated = false;
};

struct FunctionSteps {
  /// In program order, as far as there is one.
  std::vector<Step> steps;
  llvm::MapVector<Operation *, Construct> constructs;
  /// Its target regions that other threads or tasks may run.
  SmallVector<Operation *> concurrentRegions;
  SmallVector<Operation *> returns;
};

/// Which functions get steps.
struct Participants {
  /// Those that may run a construct.
  DenseSet<Operation *> offloading;
  /// Those and the ones that allocate or free for them.
  DenseSet<Operation *> all;
  /// Whether a region may run at the same time as the next.
  bool hasDeferredRegions = false;
};

FunctionSteps findSteps(FunctionOpInterface function,
                        const Participants &participants, Program &program);

using ModuleSteps = llvm::MapVector<Operation *, FunctionSteps>;

/// Says of each array that is not kept from one region to the next what stops
/// that, and how many bytes it moves. `steps` has callees first.
void remarkOnMaps(const ModuleSteps &steps, const Participants &participants,
                  Program &program, bool isHeldToPeak);

} // namespace mlir::devmem::maps

#endif // DEVMEM_LIB_TRANSFORMS_MAPS_STEPS_H
