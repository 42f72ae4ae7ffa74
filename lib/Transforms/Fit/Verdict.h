//===- Verdict.h - Says what came of fitting a function ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_FIT_VERDICT_H
#define DEVMEM_LIB_TRANSFORMS_FIT_VERDICT_H

#include "Budget.h"
#include "Version.h"

namespace mlir::devmem::fit {

/// Reports that `function`, as `version` has it, is still above its budget.
void emitMiss(const Version &version, FunctionId function, Budget budget);

/// Reports that no budget can be promised, since a size has no bound.
void emitUnbounded(FunctionOpInterface function, Location buffer);

/// A remark on what was done. If only the allocator's padding is above the
/// budget, also a warning.
void emitSuccess(FunctionOpInterface function, const Outcome &outcome,
                 const FitSummary &summary);

} // namespace mlir::devmem::fit

#endif // DEVMEM_LIB_TRANSFORMS_FIT_VERDICT_H
