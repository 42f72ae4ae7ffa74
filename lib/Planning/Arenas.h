//===- Arenas.h - Which slots share an allocation ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PLANNING_ARENAS_H
#define DEVMEM_LIB_PLANNING_ARENAS_H

#include "Analysis/ReleasePoints.h"
#include "Slots.h"
#include "devmem/Packing/Problem.h"

namespace mlir::devmem {

/// Slots that are carved from one allocation.
struct Arena {
  SmallVector<const Slot *> slots;
  /// It is allocated in `block`, in front of `begin`.
  Block *block = nullptr;
  Operation *begin = nullptr;
  /// Why its slots are not in the arena before it, if that is worth a remark.
  std::optional<Obstacle> whySeparate;
  /// Whether a negative extent counts as 0, since a caller computes its
  /// workspace's size before any guard has run.
  bool clampsSizes = false;
  /// Whether it is kept short so that the peak is lower.
  bool isKeptShort = false;

  bool isStatic() const {
    return llvm::all_of(
        slots, [](const Slot *slot) { return slot->bytes.isConstant(); });
  }
  /// Whether it would be no more than a copy of its one allocation.
  bool isTrivial() const;
  int64_t getAlignment() const;
  /// One of its allocations, for what they have in common.
  Operation *getExample() const {
    return slots.front()->buffers.front().allocation;
  }
  const Memory &getMemory() const { return slots.front()->memory; }
};

/// Puts the slots into as few arenas as is safe and thrifty. A slot that fits
/// none is added to the plan's unplanned buffers.
std::vector<Arena> formArenas(PlanContext &context, MemoryPlan &plan);

/// Splits the arenas that would be held, mostly idle, while a call or another
/// arena allocates.
void splitIdleArenas(PlanContext &context, MemoryPlan &plan,
                     std::vector<Arena> &arenas);

/// Whether all of the slot's life is within `block`, or within the region of
/// which that is the entry.
bool isConfined(const Slot &slot, Block *block, const ProgramOrder &order);
/// The op of `block` in front of which the slot must exist.
Operation *findBegin(const Slot &slot, Block *block, const ProgramOrder &order);
/// The last position at which a slot of the arena is in use.
unsigned findLastUse(const Arena &arena, const ProgramOrder &order);

/// When the slot's memory must exist.
Span getUse(const Slot &slot, const ProgramOrder &order);
/// When memory is held that is needed during `span` in `block`, if it is
/// allocated in the block outside.
Span widen(Span span, Block *block, const ProgramOrder &order);
/// When the slot's memory is held, if it is allocated in `block`.
Span getHeldSpan(const Slot &slot, Block *block, const ProgramOrder &order);
Span getHeldSpan(const Arena &arena, const ProgramOrder &order);

/// An arena for some of the slots of `whole`, which begins as late as they
/// allow.
Arena getPart(const Arena &whole, ArrayRef<const Slot *> slots,
              const ProgramOrder &order);

double getTypicalBytes(const Monomial &bytes);
/// What the slot takes of its arena, with typical extents.
double getTypicalBytes(const Slot &slot);
LiveBytes sumTypicalBytes(ArrayRef<const Slot *> slots);
/// First the slots that are live where their sum is highest, and of those the
/// largest. Moving these elsewhere lowers their arena the most.
SmallVector<const Slot *> sortByRelief(ArrayRef<const Slot *> slots);

/// The packer's view of a slot that has `bytes`.
::devmem::packing::Buffer toPackingBuffer(const Slot &slot, int64_t bytes);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_PLANNING_ARENAS_H
