//===- Lifetime.h - When a buffer's memory is needed ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_ANALYSIS_LIFETIME_H
#define DEVMEM_ANALYSIS_LIFETIME_H

#include "devmem/Analysis/FreeGroups.h"

#include <variant>

namespace mlir::devmem {

/// The life of a buffer of which at most one instance exists at a time, and
/// which no one outside its function sees.
struct Lifetime {
  /// When its contents matter.
  Span live;
  /// From its allocation, or the branch that it leaves, to the last mention of
  /// any alias.
  Span reach;
  /// Its free, unless that is inferred.
  Operation *free = nullptr;
};

/// Proves the lifetime of the buffer that `allocation` makes.
std::variant<Lifetime, Obstacle> findLifetime(Operation *allocation,
                                              const BufferFlow &flow);
/// The same, as if its free were or were not inferred.
std::variant<Lifetime, Obstacle>
findLifetime(Operation *allocation, const BufferFlow &flow, bool isInferred);

/// When the memory of a buffer that is not planned is held.
Span getHeldSpan(Value buffer, const BufferFlow &flow);

/// The outermost loop around `root` that may pass it on, to a later iteration
/// or as a result. Null if there is none.
const ProgramOrder::Loop *getCarryingLoop(Value root, const BufferFlow &flow);
/// How many buffers of earlier iterations that loop holds beside the newest.
size_t countEarlierBuffers(Value root, const BufferFlow &flow);

/// The positions that an inferred buffer must outlive: all its aliases' or, if
/// its address is taken, up to the end of the block that holds those.
Span getInferredReach(Value root, const BufferFlow &flow);

} // namespace mlir::devmem

#endif // DEVMEM_ANALYSIS_LIFETIME_H
