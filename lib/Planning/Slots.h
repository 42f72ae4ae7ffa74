//===- Slots.h - Buffers that can be planned, and their slots ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PLANNING_SLOTS_H
#define DEVMEM_LIB_PLANNING_SLOTS_H

#include "Analysis/LiveBytes.h"
#include "PlanContext.h"
#include "devmem/Analysis/Lifetime.h"
#include "devmem/Interfaces/Memory.h"

#include <map>

namespace mlir::devmem {

/// A bound that nobody declared may be far above the truth.
inline constexpr int64_t kMaxProvedBytes = 64 << 20;

struct MemoryPlan;

struct PlannedBuffer {
  Operation *allocation;
  Lifetime lifetime;

  Value getValue() const { return allocation->getResult(0); }
};

/// A range of an arena, for buffers that all begin at its start.
struct Slot {
  SmallVector<PlannedBuffer, 1> buffers;
  Memory memory;
  /// Enough for any of the buffers.
  Monomial bytes;
  int64_t alignment = 1;
  Span live, reach;
  /// The innermost block around all the allocations.
  Block *block = nullptr;
  /// An op in that block, or within it, at which the program takes `bytes`.
  Operation *need = nullptr;
  /// Copies from one of the buffers to another.
  SmallVector<Operation *, 0> needlessCopies;
};

struct UnplannedBuffer {
  Operation *allocation;
  Obstacle obstacle;
};

/// Sizes can be compared only if they are multiples of the same symbols. Those
/// are their *unit*, which is empty for static sizes.
using Unit = SmallVector<unsigned, 2>;

/// For each unit, how many of it some slots take.
struct Footprint : std::map<Unit, LiveBytes> {
  Footprint() = default;
  /// Each slot counts while it is live.
  explicit Footprint(ArrayRef<const Slot *> slots);

  void add(const Slot &slot, Span span);
  double getPeak(const Unit &unit, Span span = {0, ~0u}) const;
};

/// Gives each candidate a slot of its own, or a reason why it has none.
void findSlots(PlanContext &context, MemoryPlan &plan);

/// Merges the slots of buffers that can have one address although their
/// lifetimes touch: the output of an op that works in place and an input that
/// dies there, and what the arms of a branch yield as one result.
void shareSlots(PlanContext &context, MemoryPlan &plan);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_PLANNING_SLOTS_H
