//===- Utils.h - Helpers that several passes share --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_UTILS_H
#define DEVMEM_LIB_TRANSFORMS_UTILS_H

#include "devmem/Analysis/FreeGroups.h"
#include "devmem/Analysis/ReleasePoints.h"
#include "devmem/Dialect/Location.h"
#include "mlir/IR/Builders.h"

namespace mlir::devmem {

/// Says, as a remark named `name`, why `op` was left as it is.
void remarkMissed(Operation *op, StringRef name, const Obstacle &obstacle);

/// Refuses regions that are nested so deeply that the analyses, which recurse
/// into them, might overflow the stack.
LogicalResult verifyNesting(Operation *root);

/// Refuses an `alignment` option that is neither 0 nor a usable power of two.
LogicalResult verifyAlignmentOption(Operation *op, uint64_t alignment);
/// The alignment that `alloc` gets under that option.
uint64_t getAlignment(AllocOp alloc, uint64_t option);

/// Whether the inference of frees can take over from the group's own.
bool canInferFrees(const FreeGroup &group);
/// Erases the group's frees, with the guards that only served them, and marks
/// its allocations as inferred.
void replaceFreesByInference(const FreeGroup &group);

/// Whether `op` is a linalg op that names a library, which need not go over the
/// operands as its body says.
bool callsLibrary(Operation *op);
/// Whether `op` is a linalg op on buffers of which each iteration touches
/// memory only by reading one element of each operand, then writing one of each
/// output.
bool isElementwise(Operation *op);
/// Whether the body of the operand's linalg op uses its elements. Upstream says
/// no for the output of any `linalg.map`, whose body may well use it.
bool isReadByBody(OpOperand &operand);

/// Whether `op`, which is no call, may end the program on purpose. An assertion
/// in a linalg op's body does not count: it is about elements, not about sizes.
bool mayFail(Operation *op);

/// Whether ops that load or store its elements can be given `buffer` in the
/// place of `memref.copy`, which takes any address.
bool isAlignedForElements(Value buffer);

/// `value`, or a copy at the insertion point if it is a constant.
Value copyIfConstant(OpBuilder &builder, Value value);
Value createIndex(OpBuilder &builder, Location loc, int64_t value);
Value createAddress(OpBuilder &builder, Location loc, Value buffer);

/// Moves the insertion point to `point`, which may split its edge.
void setInsertionPoint(OpBuilder &builder, const CodePoint &point);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_UTILS_H
