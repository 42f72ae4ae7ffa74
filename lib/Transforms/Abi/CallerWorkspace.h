//===- CallerWorkspace.h - A workspace that the caller provides -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_ABI_CALLERWORKSPACE_H
#define DEVMEM_LIB_TRANSFORMS_ABI_CALLERWORKSPACE_H

#include "Hoisting.h"

namespace mlir::devmem {

/// Whether an earlier run has given `function` a workspace. Without `symbols`,
/// this and the next two search the whole module.
bool hasCallerWorkspace(FunctionOpInterface function,
                        SymbolTableCollection *symbols = nullptr);
/// Whether `function` is the one that gives another's workspace size.
bool isWorkspaceSizeFunction(FunctionOpInterface function,
                             SymbolTableCollection *symbols = nullptr);

struct WorkspaceArgument {
  BlockArgument argument;
  func::FuncOp sizeFunction;
  /// What that has after `NAME_workspace_size`, such as "_1".
  std::string suffix;
};
/// Those that an earlier pass has given `function`, in order.
SmallVector<WorkspaceArgument, 1>
findWorkspaces(FunctionOpInterface function, SymbolTableCollection &symbols);

/// Refuses a function whose signature cannot be changed.
LogicalResult verifyCallerWorkspace(const Calls::Node &node,
                                    SymbolTableCollection *symbols = nullptr);

/// Adds the workspaces as the function's last arguments, checks them there, and
/// generates a function for the size of each. The first is
/// `NAME_workspace_size`, on a device if it can be. One follows for each
/// scratchpad, and for `device` if that has a capacity. Each takes the place of
/// one of the function's `arenas`, whose index is given, or else is empty.
SmallVector<std::optional<size_t>, 1>
takeWorkspacesFromCaller(Calls::Node &node, ArrayRef<ArenaAllocation> arenas);

/// Warns of each allocation that a call of the function may still make.
void warnOfOwnAllocations(const Calls::Node &node);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_ABI_CALLERWORKSPACE_H
