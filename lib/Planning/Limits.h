//===- Limits.h - A function's memory limits --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PLANNING_LIMITS_H
#define DEVMEM_LIB_PLANNING_LIMITS_H

#include "Interfaces/DeclaredMemory.h"
#include "devmem/Analysis/BufferFlow.h"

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
  /// Reads the texts of the two options, and the functions' attributes.
  static FailureOr<Limits> read(ModuleOp module, const Calls &calls,
                                StringRef maxBufferBytes,
                                StringRef maxWorkspaceBytes);

  std::optional<Limit> getBufferLimit(Operation *function) const {
    return buffer.lookup(function);
  }
  std::optional<Limit> getWorkspaceLimit(Operation *function) const {
    return workspace.lookup(function);
  }
  bool limitsBuffers() const { return !buffer.empty(); }
  /// The globals that take up room in a scratchpad.
  ArrayRef<Operation *> getGlobals() const { return globals; }

private:
  DenseMap<Operation *, std::optional<Limit>> buffer, workspace;
  SmallVector<Operation *, 0> globals;
};

/// How hard the packer searches before a limit is declared exceeded.
unsigned raiseEffort(unsigned effort);

/// Such as "for one buffer of @f".
std::string describeBuffer(FunctionOpInterface function);

/// Reports each of the function's static buffers that is above `limit`.
LogicalResult judgeBuffers(const BufferFlow &flow, Limit limit);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_PLANNING_LIMITS_H
