//===- BufferOpInterface.h - What ops do to memory --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `BufferOpInterface(op)` and `BufferRegionOpInterface(op)` take any op. They
// give its own answers, or its model's, or the defaults.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_INTERFACES_BUFFEROPINTERFACE_H
#define DEVMEM_INTERFACES_BUFFEROPINTERFACE_H

#include "devmem/Interfaces/Answers.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::devmem {

inline bool isBuffer(Value value) {
  return isa<BaseMemRefType>(value.getType());
}

/// Whether `type` is a token or a value of the async or gpu dialect.
bool isFuture(Type type);

/// The resources other than memory on which `op` states an effect.
SmallVector<SideEffects::Resource *, 1> getOtherResources(Operation *op);

/// Adds the models of devmem's and upstream's dialects. devmem's passes do this
/// themselves; call it before your own passes use devmem's analyses.
void registerBufferOpInterfaceModels(DialectRegistry &registry);

/// The answers of an op that does not give its own.
namespace defaults {
BufferEffect getBufferEffect(Operation *op, OpOperand &operand);
BufferAliases getBufferAliases(Operation *op);
bool acceptsAnySpace(Operation *op);
DimFactors getDimFactors(Operation *op, Value result, unsigned dimension);
WorkEnd getWorkEnd(Operation *op);
SmallVector<Value, 1> getWorkSignals(Operation *op);
bool mayEndProgram(Operation *op);
Executor getRegionExecutor(Operation *op);
bool alwaysRunsRegion(Operation *op);
bool mayRunRegionsLater(Operation *op);
} // namespace defaults

} // namespace mlir::devmem

#include "devmem/Interfaces/BufferOpInterface.h.inc"

#endif // DEVMEM_INTERFACES_BUFFEROPINTERFACE_H
