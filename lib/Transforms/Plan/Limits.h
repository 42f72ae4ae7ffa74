//===- Limits.h - A function's memory limits --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_PLAN_LIMITS_H
#define DEVMEM_LIB_TRANSFORMS_PLAN_LIMITS_H

#include "Motion.h"
#include "devmem/Analysis/ModuleBuffers.h"
#include "devmem/Transforms/Passes.h"

namespace mlir::devmem {

inline constexpr StringLiteral kMaxBufferBytesAttrName =
    "devmem.max_buffer_bytes";
inline constexpr StringLiteral kMaxWorkspaceBytesAttrName =
    "devmem.max_workspace_bytes";

/// One of the limits, as the user set it.
struct Limit {
  int64_t bytes;
  /// That of the option or the attribute.
  StringRef name;

  /// Reports that `need` is above the limit, in the words of `devmem.bound`.
  InFlightDiagnostic emitExcess(Location loc, int64_t need,
                                const Twine &detail) const;
};

/// The limits of each function: the least of the option and its attribute. A
/// limit on buffers also holds in callees.
class Limits {
public:
  /// Reads the options, and takes the attributes off the functions.
  static FailureOr<Limits> take(ModuleOp module, const Calls &calls,
                                const PlanPassOptions &options);

  std::optional<Limit> getBufferLimit(Operation *function) const {
    return buffer.lookup(function);
  }
  std::optional<Limit> getWorkspaceLimit(Operation *function) const {
    return workspace.lookup(function);
  }
  bool limitsBuffers() const { return !buffer.empty(); }
  bool limitsWorkspace() const { return !workspace.empty(); }

private:
  DenseMap<Operation *, std::optional<Limit>> buffer, workspace;
};

/// Reports each of the function's static buffers that is above `limit`, and
/// adds run-time checks of the dynamic ones.
LogicalResult enforceBufferLimit(const BufferFlow &flow,
                                 const CalleeEffects &callees, Limit limit);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_PLAN_LIMITS_H
