//===- Arith.cpp - The answers of arith ops -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Models.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::arith;

namespace {
struct ArithModel : OpModel<ArithModel> {
  BufferEffect getBufferEffect(Operation *op, OpOperand &operand) const {
    return isa<CmpIOp>(op) ? BufferEffect::None
                           : defaults::getBufferEffect(op, operand);
  }

  BufferAliases getBufferAliases(Operation *op) const {
    if (isa<IndexCastOp, IndexCastUIOp>(op) && !isBuffer(op->getResult(0)))
      return aliasFirst(op, AliasKind::Same);
    return isa<SelectOp>(op) ? defaults::getBufferAliases(op) : BufferAliases();
  }

  Arithmetic getArithmetic(Operation *op) const {
    return {TypeSwitch<Operation *, Arithmetic::Kind>(op)
                .Case<AddIOp>([](auto) { return Arithmetic::Add; })
                .Case<SubIOp>([](auto) { return Arithmetic::Sub; })
                .Case<MulIOp>([](auto) { return Arithmetic::Mul; })
                .Case<DivSIOp>([](auto) { return Arithmetic::DivS; })
                .Case<DivUIOp>([](auto) { return Arithmetic::DivU; })
                .Case<RemSIOp>([](auto) { return Arithmetic::RemS; })
                .Case<RemUIOp>([](auto) { return Arithmetic::RemU; })
                .Case<CeilDivSIOp, CeilDivUIOp, FloorDivSIOp>(
                    [](auto) { return Arithmetic::Division; })
                .Case<MinSIOp>([](auto) { return Arithmetic::MinS; })
                .Case<MinUIOp>([](auto) { return Arithmetic::MinU; })
                .Case<MaxSIOp>([](auto) { return Arithmetic::MaxS; })
                .Case<MaxUIOp>([](auto) { return Arithmetic::MaxU; })
                .Case<AndIOp>([](auto) { return Arithmetic::And; })
                .Case<OrIOp>([](auto) { return Arithmetic::Or; })
                .Case<XOrIOp>([](auto) { return Arithmetic::Xor; })
                .Case<CmpIOp>([](auto) { return Arithmetic::Compare; })
                .Case<IndexCastOp, ExtSIOp, TruncIOp>(
                    [](auto) { return Arithmetic::CastS; })
                .Case<IndexCastUIOp, ExtUIOp>(
                    [](auto) { return Arithmetic::CastU; })
                .Default(Arithmetic::Unknown)};
  }
};
} // namespace

void mlir::devmem::addArithModels(DialectRegistry &registry) {
  addModels<ArithDialect, ArithModel>(registry);
}
