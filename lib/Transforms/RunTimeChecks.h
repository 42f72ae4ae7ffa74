//===- RunTimeChecks.h - Leave new ops' faults to run time ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_RUNTIMECHECKS_H
#define DEVMEM_LIB_TRANSFORMS_RUNTIMECHECKS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::devmem {

/// The conversions refuse an op whose constant operands are invalid. A pass may
/// make such an op out of a valid program, as when it follows a constant into a
/// call that never runs. When this object ends, it hides the constants of those
/// ops, unless the module had one of its own.
class RunTimeChecksScope {
public:
  explicit RunTimeChecksScope(ModuleOp module);
  ~RunTimeChecksScope();

private:
  ModuleOp module;
  bool wasValid;
};

/// Makes the size arithmetic in `ops` clamp its operands where it would have
/// refused them, so that it can run ahead of the program's own checks.
void clampInsteadOfChecking(llvm::iterator_range<Block::iterator> ops);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_RUNTIMECHECKS_H
