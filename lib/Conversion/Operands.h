//===- Operands.h - Lowered sizes, devices and memrefs ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// These functions take an op's own operands, not their lowered forms, so that
// they see constants. Those need no check at run time: checkConstantOperands
// has passed them.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_CONVERSION_OPERANDS_H
#define DEVMEM_LIB_CONVERSION_OPERANDS_H

#include "Backend.h"

namespace mlir::devmem {

/// Gives an integer or an index as an i64. A wider one saturates.
Value getInteger(Emitter &emitter, Value operand);

Place getPlace(Emitter &emitter, Value device, Scope scope);

/// As getInteger, but the program fails if it is negative.
Value getCheckedSize(Emitter &emitter, Value operand);

/// Multiplies; the program fails on a negative factor or an overflow.
Value getCheckedProduct(Emitter &emitter, ValueRange factors, uint64_t scale);

/// Multiplies, giving 0 for a negative factor or an overflow.
Value getProductOrZero(Emitter &emitter, ValueRange factors, uint64_t scale);

/// Gives the descriptor of a memref of identity layout.
Value createDescriptor(Emitter &emitter, const LLVMTypeConverter &converter,
                       MemRefType type, Allocation memory,
                       ValueRange dynamicSizes);

/// These two give pointers in address space 0.
Value getAllocatedPointer(Emitter &emitter, const LLVMTypeConverter &converter,
                          Value rankedOrUnranked);
Value getFirstElement(Emitter &emitter, const LLVMTypeConverter &converter,
                      TypedValue<MemRefType> memref);

Value getExtent(Emitter &emitter, TypedValue<MemRefType> memref, int64_t dim);
Value countElements(Emitter &emitter, TypedValue<MemRefType> memref);

/// Gives the bytes of a contiguous memref by LLVM's own stride, for copies:
/// getElementLayout may give more, which would overrun a subview.
Value getExactBytes(Emitter &emitter, const LLVMTypeConverter &converter,
                    TypedValue<MemRefType> memref);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_CONVERSION_OPERANDS_H
