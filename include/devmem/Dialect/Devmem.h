//===- Devmem.h - The devmem dialect ----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_DIALECT_DEVMEM_H
#define DEVMEM_DIALECT_DEVMEM_H

#include "devmem/Support/Compatibility.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

namespace mlir::devmem {

/// The statistics of all pools. Allocating, freeing and trimming write it, so
/// that two `pool.stat` ops are not merged across them.
struct PoolResource : SideEffects::Resource::Base<PoolResource> {
  StringRef getName() DEVMEM_RESOURCE_CONST final { return "DevmemPool"; }
};

/// Written by the ops whose purpose is to fail, so that they are never dead.
struct FailureResource : SideEffects::Resource::Base<FailureResource> {
  StringRef getName() DEVMEM_RESOURCE_CONST final { return "DevmemFailure"; }
};

/// Marks a kernel launch whose operands are known to be where it can touch
/// them. It has no dialect prefix, since it outlasts the conversion.
inline constexpr StringLiteral kPlacedAttrName = "devmem_placed";

/// Marks a linalg op, a `memref.copy` or a `memref.store` that a later pass
/// will turn into a kernel.
inline constexpr StringLiteral kKernelAttrName = "devmem.kernel";

/// Marks the `devmem.alloc` of a constant's copy that may stay on the device.
inline constexpr StringLiteral kResidentAttrName = "devmem.resident";

/// Reports an error if `op` is a devmem op whose constant operands make it fail
/// whenever it runs. Verifiers leave this alone, since folding may put such
/// constants into code that never runs.
LogicalResult checkConstantOperands(Operation *op);

} // namespace mlir::devmem

#include "devmem/Dialect/DevmemDialect.h.inc"
#include "devmem/Dialect/DevmemEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "devmem/Dialect/DevmemAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "devmem/Dialect/DevmemTypes.h.inc"

#define GET_OP_CLASSES
#include "devmem/Dialect/DevmemOps.h.inc"

#endif // DEVMEM_DIALECT_DEVMEM_H
