//===- LLVM.cpp - The answers of LLVM dialect ops -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Models.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::LLVM;

namespace {
struct LLVMModel : OpModel<LLVMModel> {
  BufferEffect getBufferEffect(Operation *op, OpOperand &operand) const {
    if (isa<ICmpOp>(op))
      return BufferEffect::None;
    // A pointer that is loaded is not the one that held it.
    return isa<LoadOp>(op) ? BufferEffect::Read
                           : defaults::getBufferEffect(op, operand);
  }

  BufferAliases getBufferAliases(Operation *op) const {
    return isa<IntToPtrOp, PtrToIntOp>(op) ? aliasFirst(op, AliasKind::Same)
                                           : defaults::getBufferAliases(op);
  }

  Selector getBranchSelector(Operation *op) const {
    return isa<CondBrOp>(op) ? Selector{op->getOperands().take_front()}
                             : Selector();
  }

  bool mayEndProgram(Operation *op) const {
    return isa<Trap, DebugTrap, UBSanTrap, InlineAsmOp>(op);
  }

  bool needsDeviceThread(Operation *op) const {
    auto call = dyn_cast<CallIntrinsicOp>(op);
    return call && (call.getIntrin().starts_with("llvm.nvvm.") ||
                    call.getIntrin().starts_with("llvm.amdgcn."));
  }

  Arithmetic getArithmetic(Operation *op) const {
    return {TypeSwitch<Operation *, Arithmetic::Kind>(op)
                .Case<GEPOp>([](auto) { return Arithmetic::Add; })
                .Case<SDivOp, UDivOp, SRemOp, URemOp>(
                    [](auto) { return Arithmetic::Division; })
                .Case<AndOp>([](auto) { return Arithmetic::And; })
                .Case<OrOp>([](auto) { return Arithmetic::Or; })
                .Case<XOrOp>([](auto) { return Arithmetic::Xor; })
                .Case<ICmpOp>([](auto) { return Arithmetic::Compare; })
                .Default(Arithmetic::Unknown)};
  }
};
} // namespace

void mlir::devmem::addLLVMModels(DialectRegistry &registry) {
  addModels<LLVMDialect, LLVMModel>(registry);
}
