//===- Workspace.h - What one call of a function holds ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_PLAN_WORKSPACE_H
#define DEVMEM_LIB_TRANSFORMS_PLAN_WORKSPACE_H

#include "../Hoisting.h"
#include "Layout.h"
#include "Limits.h"

#include <map>

namespace mlir::devmem {

/// The most static bytes that a function holds at once, by `describeMemory`.
using WorkspaceNeeds = std::map<std::string, int64_t>;

/// The memory that one call of a function holds over time: its arenas, its
/// other buffers but those that it returns, and what its callees hold. An
/// allocation counts once, however many of its buffers are alive.
class Workspace {
public:
  Workspace(FunctionPlan &plan, MutableArrayRef<PackedArena> arenas,
            const DenseMap<Operation *, WorkspaceNeeds> &calleeNeeds);

  /// Packs arenas tighter while the static bytes are above `limit`, and reports
  /// an error if that does not help.
  LogicalResult fit(Limit limit, unsigned effort);
  /// Checks `limit` in front of each dynamic allocation, and after each call
  /// that returns one. `allocations` has one for each arena.
  void addRunTimeChecks(Limit limit,
                        ArrayRef<ArenaAllocation> allocations) const;

  /// Stops counting an arena, which callers now allocate.
  void handUp(size_t arena);
  WorkspaceNeeds getNeeds() const;

private:
  struct Holding {
    Span span;
    /// None if they are dynamic.
    std::optional<int64_t> bytes;
    /// An allocation or a call, unless this is an arena.
    Operation *op = nullptr;
    PackedArena *arena = nullptr;
    /// The result of `op`, unless this is what a callee holds.
    Value buffer = nullptr;
  };
  using Holdings = std::vector<Holding>;
  /// The static bytes that are held from each position on.
  using Profile = std::map<unsigned, int64_t>;

  void addBuffer(Value buffer, const std::string &memory);
  void addForeignBuffers();
  static Profile getProfile(const Holdings &holdings);
  /// The largest buffers that are live at the peaks of `holdings`.
  SmallVector<std::pair<int64_t, Location>>
  findLargest(ArrayRef<const Holding *> holdings) const;
  LogicalResult fit(StringRef memory, Holdings &holdings, Limit limit,
                    unsigned effort);

  FunctionPlan &plan;
  MutableArrayRef<PackedArena> arenas;
  std::map<std::string, Holdings> memories;
};

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_PLAN_WORKSPACE_H
