//===- Slots.h - Buffers that can be planned, and their slots ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_PLAN_SLOTS_H
#define DEVMEM_LIB_TRANSFORMS_PLAN_SLOTS_H

#include "Motion.h"
#include "devmem/Analysis/BufferSizes.h"
#include "devmem/Analysis/Lifetime.h"
#include "devmem/Transforms/Passes.h"

namespace mlir::devmem {

struct PlannedBuffer {
  AllocOp alloc;
  Lifetime lifetime;
};

/// The memory that an arena is made of: scope, memory space, and the device as
/// a constant or a value.
using MemoryKind = std::tuple<unsigned, Attribute, int64_t, Value>;

/// Such as "host" or "managed, device 1".
std::string describeMemory(AllocOp alloc);
/// `device` is none if it is chosen at run time.
std::string describeMemory(Scope scope, std::optional<int64_t> device);

/// A range of an arena, for buffers that all begin at its start.
struct Slot {
  SmallVector<PlannedBuffer, 1> buffers;
  MemoryKind memory;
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

/// Why steps that come before slots left some allocations as they were.
using Refusals = DenseMap<Operation *, Obstacle>;

/// What the steps of planning one function share.
struct FunctionPlan {
  FunctionPlan(const BufferFlow &flow, const CalleeEffects &callees,
               const PlanPassOptions &options);

  /// Leaves the slot's buffers unplanned.
  void reject(const Slot &slot, const Obstacle &obstacle);

  const BufferFlow &flow;
  const ProgramOrder &order;
  const PlanPassOptions &options;
  /// Whether the caller brings the memory, for all paths alike.
  bool takesWorkspace;
  /// Whether it checks dynamic sizes against a limit that its callers lack.
  bool checksOwnLimit = false;
  BufferSizes sizes;
  Motion motion;
  std::vector<Slot> slots;
  SmallVector<UnplannedBuffer> unplanned;
};

/// Gives each `devmem.alloc` a slot of its own, or a reason why it has none.
void findSlots(FunctionPlan &plan);

/// Merges the slots of buffers that can have one address although their
/// lifetimes touch: the output of a copy or an elementwise op and an input that
/// dies there, and what the arms of a branch yield as one result.
void shareSlots(FunctionPlan &plan);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_PLAN_SLOTS_H
