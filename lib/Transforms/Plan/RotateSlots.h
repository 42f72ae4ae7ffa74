//===- RotateSlots.h - Plan buffers across iterations -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_PLAN_ROTATESLOTS_H
#define DEVMEM_LIB_TRANSFORMS_PLAN_ROTATESLOTS_H

#include "Slots.h"

namespace mlir::devmem {

/// Replaces each inferred allocation whose buffer outlives its iteration by a
/// choice among buffers that are allocated before the loop. There is one more
/// of those than there are values that may still hold an earlier one, so one is
/// always free. Returns whether anything changed.
bool rotateSlots(FunctionPlan &plan, Refusals &refusals);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_PLAN_ROTATESLOTS_H
