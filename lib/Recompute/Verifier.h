//===- Verifier.h - Checks a schedule, and measures it ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RECOMPUTE_VERIFIER_H
#define DEVMEM_LIB_RECOMPUTE_VERIFIER_H

#include "Problem.h"

#include <string>
#include <variant>

namespace devmem::recompute {

/// The cost of `schedule`, or else the first rule that it breaks. Shares no
/// code with the solver.
std::variant<Cost, std::string> verify(const Problem &problem,
                                       const Schedule &schedule);

} // namespace devmem::recompute

#endif // DEVMEM_LIB_RECOMPUTE_VERIFIER_H
