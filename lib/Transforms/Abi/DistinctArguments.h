//===- DistinctArguments.h - Arguments that must not overlap ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_ABI_DISTINCTARGUMENTS_H
#define DEVMEM_LIB_TRANSFORMS_ABI_DISTINCTARGUMENTS_H

#include "devmem/Analysis/ModuleBuffers.h"

namespace mlir::devmem {

/// Whether the argument is one range of bytes, which a check can compare.
bool hasPlainBytes(Value argument);

/// The arguments of the function that it may write.
SmallVector<BlockArgument> findWrittenArguments(const BufferFlow &flow);

/// Whether `function` writes an argument that is not donated, and its callers
/// in the module are proved to pass nothing that overlaps such a one.
bool mayAssumeDistinctArguments(FunctionOpInterface function,
                                ModuleBuffers &buffers);

/// Marks those arguments, if code outside the module may call the function.
void requireDistinctArguments(FunctionOpInterface function,
                              ModuleBuffers &buffers);

/// Replaces the marks by a check at the function's entry. That takes addresses,
/// which would hide buffers from a planner, so it comes last.
void addOverlapChecks(ModuleOp module);

/// The bytes of the stack that this check takes.
int64_t getOverlapCheckBytes(FunctionOpInterface function);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_ABI_DISTINCTARGUMENTS_H
