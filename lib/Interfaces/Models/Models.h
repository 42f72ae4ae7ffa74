//===- Models.h - The answers of upstream's ops -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// These files hold devmem's only lists of upstream ops.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_INTERFACES_MODELS_MODELS_H
#define DEVMEM_LIB_INTERFACES_MODELS_MODELS_H

#include "devmem/Interfaces/BufferOpInterface.h"
#include "mlir/IR/DialectRegistry.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::devmem {

struct AnyOp : OpState {
  explicit AnyOp(Operation *op) : OpState(op) {}
  static bool classof(Operation *) { return true; }
};

/// Each model answers for all the ops of a dialect.
template <typename Derived>
using OpModel = BufferOpInterface::ExternalModel<Derived, AnyOp>;
template <typename Derived>
using RegionModel = BufferRegionOpInterface::ExternalModel<Derived, AnyOp>;

/// Gives `Models` to the ops of a dialect that have no answers of their own.
template <typename... Models>
struct ModelExtension : DialectExtensionBase {
  explicit ModelExtension(StringRef dialect) : DialectExtensionBase(dialect) {}

  void apply(MLIRContext *context,
             MutableArrayRef<Dialect *> dialects) const final {
    // MLIR 22's `getRegisteredOperationsByDialect` misses most dialects.
    for (RegisteredOperationName name : context->getRegisteredOperations())
      if (&name.getDialect() == dialects.front())
        name.attachInterface<Models...>();
  }
  std::unique_ptr<DialectExtensionBase> clone() const final {
    return std::make_unique<ModelExtension>(*this);
  }
};

template <typename Dialect, typename... Models>
void addModels(DialectRegistry &registry) {
  static SelfOwningTypeID id;
  registry.addExtension(id, std::make_unique<ModelExtension<Models...>>(
                                Dialect::getDialectNamespace()));
}

void addAffineModels(DialectRegistry &registry);
void addArithModels(DialectRegistry &registry);
void addAsyncModels(DialectRegistry &registry);
void addControlFlowModels(DialectRegistry &registry);
void addDevmemModels(DialectRegistry &registry);
void addGPUModels(DialectRegistry &registry);
void addGPUVendorModels(DialectRegistry &registry);
void addLLVMModels(DialectRegistry &registry);
void addMemRefModels(DialectRegistry &registry);
void addOpenACCModels(DialectRegistry &registry);
void addOpenMPModels(DialectRegistry &registry);
void addSCFModels(DialectRegistry &registry);
void addVectorModels(DialectRegistry &registry);

/// Answers for any op that is a `linalg::LinalgOp`, in whichever dialect.
BufferOpInterface::Concept *getLinalgModel();

/// Whether an attribute says that `op` runs on a device.
bool hasDeviceMark(Operation *op);

/// The first result, as an alias of the first operand.
inline BufferAliases aliasFirst(Operation *op, AliasKind kind) {
  return {{&op->getOpOperand(0), op->getResult(0), kind}};
}

/// The one of `sizes` that is for a dynamic `dimension` of `result`.
inline DimFactors getDynamicSize(Value result, unsigned dimension,
                                 ValueRange sizes) {
  auto type = cast<MemRefType>(result.getType());
  return {{sizes[type.getDynamicDimIndex(dimension)]}};
}

/// Upstream states none for most of its DMA ops.
template <typename Start>
BufferEffect onTransfer(Operation *op, OpOperand &operand) {
  auto start = dyn_cast<Start>(op);
  if (start && &operand == &start.getSrcMemRefMutable())
    return BufferEffect::Read;
  if (start && &operand == &start.getDstMemRefMutable())
    return BufferEffect::Write;
  return BufferEffect::Read | BufferEffect::Write;
}

/// The effect of an op that reads or writes all of each buffer it is given.
inline BufferEffect onWholeBuffer(Operation *op, OpOperand &operand) {
  return defaults::getBufferEffect(op, operand) | BufferEffect::Whole;
}

} // namespace mlir::devmem

#endif // DEVMEM_LIB_INTERFACES_MODELS_MODELS_H
