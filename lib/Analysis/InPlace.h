//===- InPlace.h - Outputs that can take an input's place -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_ANALYSIS_INPLACE_H
#define DEVMEM_LIB_ANALYSIS_INPLACE_H

#include "devmem/Analysis/BufferFlow.h"

namespace mlir::devmem {

/// Whether the op works with the buffers of both operands at one address.
bool areInStep(OpOperand &input, OpOperand &output, const BufferFlow &flow);

/// Whether the op's other operands use the allocation `source` only in step
/// with `output`, and else leave the buffer of `output` alone.
bool canOverwrite(Value source, OpOperand &output, const BufferFlow &flow);

/// Offers each pair of allocations such that `op` is the last to use `input`,
/// the first to use `output`, and works with both at one address. A buffer of a
/// pair that is accepted is not offered again.
void offerInPlacePairs(Operation *op, const BufferFlow &flow,
                       function_ref<bool(Value input, Value output)> accept);

/// Whether an allocation in a loop may give the same memory in each iteration:
/// the first op to use its buffer is the last to use the earlier ones, and
/// works with both at one address.
bool canReplacePredecessor(Value root, const BufferFlow &flow);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_ANALYSIS_INPLACE_H
