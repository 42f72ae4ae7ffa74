//===- FreeGroups.h - Buffers that must share an allocator ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_ANALYSIS_FREEGROUPS_H
#define DEVMEM_ANALYSIS_FREEGROUPS_H

#include "devmem/Analysis/ModuleBuffers.h"

namespace mlir::devmem {

/// Why a buffer is not moved, in words for the user.
struct Obstacle {
  StringRef reason;
  /// What the user could change. May be empty.
  StringRef advice;
  /// The op to blame. May be null.
  Operation *cause = nullptr;
};

/// Allocations that may reach the same free, or the same function result,
/// anywhere in a module. They change allocator together or not at all.
struct FreeGroup {
  SmallVector<Operation *, 1> allocations;
  SmallVector<Operation *, 1> frees;
  /// Set if memory passes between the group and code that we cannot see, which
  /// expects the allocator to stay.
  std::optional<Obstacle> pinned;
  /// All that may happen to any of its buffers.
  Fate fate = Fate::None;
  /// Whether it is one allocation with its certain free.
  bool isSimple = false;
  /// Whether code that is not seen may keep or free one of its buffers, other
  /// than as the result of a public function. That includes any external
  /// function that is given one.
  bool mayLeaveSight = false;
  /// Whether one of its buffers may not be passed on to a caller.
  bool mayBeDropped = false;
};

/// The groups that have an allocation or a free.
std::vector<FreeGroup> findFreeGroups(const ModuleBuffers &buffers);

/// Whether `op` writes a memref itself to memory.
bool storesBuffer(Operation *op);

/// Why a buffer with a hidden use cannot be followed.
Obstacle explainHiddenUse(const BufferFacts &facts);

} // namespace mlir::devmem

#endif // DEVMEM_ANALYSIS_FREEGROUPS_H
