//===- DonatedReturn.h - Return donated arguments ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_ABI_DONATEDRETURN_H
#define DEVMEM_LIB_TRANSFORMS_ABI_DONATEDRETURN_H

#include "ResultMemory.h"
#include "devmem/Analysis/KernelFlow.h"

namespace mlir::devmem {

/// What the returns of a module are rewritten by, and what that leaves to free.
/// The analyses describe the module as it was before the first rewrite.
struct DonationContext {
  DonationContext(ModuleOp module, int32_t device);

  ModuleBuffers buffers;
  ResultMemories memories;
  KernelFlow kernels;
  int32_t device;
  /// Whether a call that returns its argument is sure to go on doing so.
  bool callsKeepAliases = true;

  /// The allocations that were returned and no longer are, or the other way
  /// round, and the results of calls that were returned.
  llvm::SetVector<Value> unowned;
};

/// Makes each return of the function give its donated arguments.
LogicalResult returnDonatedArguments(const Calls::Node &node,
                                     DonationContext &context);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_ABI_DONATEDRETURN_H
