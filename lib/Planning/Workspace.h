//===- Workspace.h - What one call of a function holds ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PLANNING_WORKSPACE_H
#define DEVMEM_LIB_PLANNING_WORKSPACE_H

#include "Analysis/MemoryProfile.h"
#include "Layout.h"
#include "Limits.h"

namespace mlir::devmem {

/// The most that a function holds at once in one memory.
struct Need {
  /// Without its results.
  int64_t staticBytes = 0;
  /// With typical extents, and beyond what its results have in the end.
  double typicalBytes = 0;
  /// What counts against a capacity beside `staticBytes`.
  int64_t otherBytes = 0;
};
using WorkspaceNeeds = llvm::SmallMapVector<Memory, Need, 1>;
using CalleeNeeds = DenseMap<Operation *, WorkspaceNeeds>;

/// Bytes, and where they come from.
using LargestBuffers = SmallVector<std::pair<int64_t, Location>>;

/// The memory that one call of a function holds over time: its arenas, its
/// other buffers, and what its callees hold. An allocation counts once, however
/// many of its buffers are alive.
struct Workspace {
  struct Holding {
    Span span;
    /// With typical extents, if it is dynamic.
    double bytes;
    bool isStatic;
    /// An allocation or a call, unless this is an arena.
    Operation *op = nullptr;
    PackedArena *arena = nullptr;
    /// The result of `op`, unless this is what a callee holds.
    Value buffer = nullptr;
    /// How many buffers of a dynamic size a capacity counts, since earlier
    /// iterations may have left some.
    int64_t copies = 1;
  };
  using Holdings = std::vector<Holding>;

  Workspace() = default;
  Workspace(PlanContext &context, MemoryPlan &plan, const CalleeNeeds &callees);

  /// Without the arenas that callers allocate.
  WorkspaceNeeds
  getNeeds(function_ref<bool(const PackedArena &)> isHandedUp) const;
  /// With the results, and with typical extents.
  MemoryUse getUse() const;
  /// Visits all that the call holds, with each memory as it is exported.
  void
  forEachHolding(function_ref<void(const Memory &, const Holding &)> fn) const;

  /// In order, and without the buffers that the function returns.
  llvm::MapVector<Memory, Holdings> memories;
  SmallVector<std::pair<Memory, Holding>> results;
  /// What counts for the peak but for no limit: the buffers of earlier
  /// iterations, and how far callees' typical needs are from their static ones.
  SmallVector<std::pair<Memory, Holding>, 0> uncounted;
  /// What only a capacity counts: the static buffers of earlier iterations, a
  /// scratchpad's stack, the same in callees, and indirect calls.
  SmallVector<std::pair<Memory, Holding>, 0> others;
};

/// When the stack holds the buffers of an allocation, and how many. A loop does
/// not give its stack back, unless it has a scope for that.
struct StackUse {
  Span span;
  /// A loop of unknown length counts once.
  double count = 1;
  bool isBounded = true;
};
StackUse findStackUse(Operation *allocation, const BufferFlow &flow);

/// Puts `holdings` in the order in which they are allocated.
void sortByAllocation(Workspace::Holdings &holdings);
/// The static bytes of `holdings`.
LiveBytes sumStatic(const Workspace::Holdings &holdings);
/// A number of bytes, small enough to add others to.
inline int64_t toBytes(double bytes) { return std::min(bytes, 0x1p62); }
/// Sorts `buffers`, and keeps the few that a message names.
void keepLargest(LargestBuffers &buffers);
/// The largest buffers that are live at the peaks of `holdings`.
LargestBuffers findLargest(ArrayRef<const Workspace::Holding *> holdings);
/// Such as "for the workspace of @f (host)".
std::string describeWorkspace(const Memory &memory,
                              FunctionOpInterface function);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_PLANNING_WORKSPACE_H
