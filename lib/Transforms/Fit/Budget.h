//===- Budget.h - What the user asks of fit ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_FIT_BUDGET_H
#define DEVMEM_LIB_TRANSFORMS_FIT_BUDGET_H

#include "devmem/Analysis/Calls.h"

namespace mlir::devmem::fit {

inline constexpr StringLiteral kFitAttrName = "devmem.fit";
inline constexpr StringLiteral kExtraWorkAttrName = "devmem.extra_work";

/// The share of iterations that `fit=min` may add, unless the user says.
inline constexpr double kDefaultExtraWork = 0.1;

struct Budget {
  /// None for as few as can be.
  std::optional<int64_t> bytes;
  /// The share of iterations that may be added, if the user has said.
  std::optional<double> extraWork;
  /// The share that meeting capacities has added already.
  double spentWork = 0;

  double getExtraWork() const {
    return std::fdim(extraWork.value_or(bytes ? INFINITY : kDefaultExtraWork),
                     spentWork) /
           (1 + spentWork);
  }
  Budget withBytes(std::optional<int64_t> other) const {
    return {other, extraWork, spentWork};
  }
};

using Budgets = DenseMap<Operation *, Budget>;

/// Reads the texts of the two options, and the functions' attributes. The
/// options are for the functions that no call in the module speaks for.
FailureOr<Budgets> readBudgets(ModuleOp module, const Calls &calls,
                               StringRef fit, StringRef extraWork);

/// Whether any function has an attribute of fit's.
bool hasBudgetAttributes(ModuleOp module);

} // namespace mlir::devmem::fit

#endif // DEVMEM_LIB_TRANSFORMS_FIT_BUDGET_H
