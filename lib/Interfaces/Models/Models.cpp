//===- Models.cpp - Finds each op's answers -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Models.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace mlir::devmem;

namespace {
struct DefaultOpModel : OpModel<DefaultOpModel> {};
struct DefaultRegionModel : RegionModel<DefaultRegionModel> {};
} // namespace

void mlir::devmem::registerBufferOpInterfaceModels(DialectRegistry &registry) {
  addModels<BuiltinDialect, DefaultRegionModel>(registry);
  for (auto *add :
       {addAffineModels, addArithModels, addAsyncModels, addControlFlowModels,
        addDevmemModels, addGPUModels, addGPUVendorModels, addLLVMModels,
        addMemRefModels, addOpenACCModels, addOpenMPModels, addSCFModels,
        addVectorModels})
    add(registry);
}

/// The answers of `op`, or of its model. A program may use the analyses without
/// having registered anything, which a module's lack of a model shows.
template <typename Interface>
static typename Interface::Concept *findAnswers(Operation *op) {
  if (auto *answers = op->getName().getInterface<Interface>())
    return answers;
  MLIRContext *context = op->getContext();
  if (RegisteredOperationName::lookup(TypeID::get<ModuleOp>(), context)
          ->hasInterface<BufferRegionOpInterface>())
    return nullptr;
  DialectRegistry registry;
  registerBufferOpInterfaceModels(registry);
  context->appendDialectRegistry(registry);
  return op->getName().getInterface<Interface>();
}

bool BufferOpInterface::classof(Operation *op) {
  return findAnswers<BufferOpInterface>(op) || isa<linalg::LinalgOp>(op);
}

BufferOpInterface::Concept *BufferOpInterface::getInterfaceFor(Operation *op) {
  static DefaultOpModel fallback;
  if (Concept *answers = findAnswers<BufferOpInterface>(op))
    return answers;
  return isa<linalg::LinalgOp>(op) ? getLinalgModel() : &fallback;
}

bool BufferRegionOpInterface::classof(Operation *op) {
  return findAnswers<BufferRegionOpInterface>(op);
}

BufferRegionOpInterface::Concept *
BufferRegionOpInterface::getInterfaceFor(Operation *op) {
  static DefaultRegionModel fallback;
  Concept *answers = findAnswers<BufferRegionOpInterface>(op);
  return answers ? answers : &fallback;
}

bool mlir::devmem::hasDeviceMark(Operation *op) {
  static constexpr StringLiteral kMarks[] = {
      "omp.declare_target", "acc.routine_info", "gpu.kernel",
      "nvvm.kernel",        "rocdl.kernel",     "spirv.entry_point_abi"};
  return llvm::any_of(op->getRawDictionaryAttrs(), [](NamedAttribute mark) {
    return llvm::is_contained(kMarks, mark.getName().getValue());
  });
}
