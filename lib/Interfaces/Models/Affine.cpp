//===- Affine.cpp - The answers of affine ops -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Models.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::affine;

static LoopBound getBound(AffineMap map, ValueRange operands) {
  if (map.isSingleConstant())
    return {
        Builder(map.getContext()).getIndexAttr(map.getSingleConstantResult())};
  if (map.getNumResults() == 1 && map.getNumInputs() == 1 &&
      isa<AffineDimExpr, AffineSymbolExpr>(map.getResult(0)))
    return {operands.front()};
  return {{}, map, operands};
}

namespace {
struct AffineModel : OpModel<AffineModel> {
  BufferEffect getBufferEffect(Operation *op, OpOperand &operand) const {
    if (isa<AffineLoadOp>(op) && isBuffer(operand.get()))
      return BufferEffect::Read;
    if (isa<AffineDmaStartOp, AffineDmaWaitOp>(op) && isBuffer(operand.get()))
      return onTransfer<AffineDmaStartOp>(op, operand);
    if (isa<AffinePrefetchOp>(op) && isBuffer(operand.get()))
      return BufferEffect::None;
    return defaults::getBufferEffect(op, operand);
  }

  bool acceptsAnySpace(Operation *op, OpOperand &) const {
    return !isa<AffineDmaStartOp, AffineDmaWaitOp>(op);
  }

  ElementIndex getAccessedElement(Operation *op) const {
    return TypeSwitch<Operation *, ElementIndex>(op)
        .Case<AffineLoadOp, AffineStoreOp>([](auto access) {
          return ElementIndex{&access.getMemrefMutable(),
                              access.getMapOperands(), access.getAffineMap()};
        })
        .Case<AffineDmaStartOp, AffineDmaWaitOp>([](auto dma) {
          return ElementIndex{&dma.getTagMemRefMutable(), dma.getTagIndices(),
                              dma.getTagMap()};
        })
        .Default(ElementIndex());
  }

  Executor getAccessExecutor(Operation *op) const {
    return isa<AffineDmaStartOp>(op) ? Executor::Unknown : Executor::Here;
  }

  WorkEnd getWorkEnd(Operation *op) const {
    return isa<AffineDmaStartOp>(op) ? WorkEnd::AtWait
                                     : defaults::getWorkEnd(op);
  }
  SmallVector<Value, 1> getWorkSignals(Operation *op) const {
    if (isa<AffineDmaStartOp, AffineDmaWaitOp>(op))
      return {getAccessedElement(op).buffer->get()};
    return defaults::getWorkSignals(op);
  }
  bool waitsForWork(Operation *op) const { return isa<AffineDmaWaitOp>(op); }

  Selector getBranchSelector(Operation *op) const {
    auto branch = dyn_cast<AffineIfOp>(op);
    return branch ? Selector{op->getOperands(), branch.getIntegerSet()}
                  : Selector();
  }

  Arithmetic getArithmetic(Operation *op) const {
    return TypeSwitch<Operation *, Arithmetic>(op)
        .Case<AffineApplyOp, AffineMinOp>([](auto least) {
          return Arithmetic{Arithmetic::LeastOfMap, least.getMap()};
        })
        .Case([](AffineMaxOp greatest) {
          return Arithmetic{Arithmetic::GreatestOfMap, greatest.getMap()};
        })
        .Case([](AffineDelinearizeIndexOp) {
          return Arithmetic{Arithmetic::Division};
        })
        .Default(Arithmetic());
  }
};

struct AffineRegions : RegionModel<AffineRegions> {
  Execution getRegionExecution(Operation *op) const {
    if (isa<AffineIfOp>(op))
      return Execution::Conditional;
    return isa<AffineForOp>(op) ? Execution::Loop : Execution::Concurrent;
  }

  Executor getRegionExecutor(Operation *op) const {
    return isa<AffineParallelOp>(op) ? Executor::Parallel : Executor::Here;
  }

  SmallVector<LoopCounter, 1> getLoopCounters(Operation *op) const {
    auto loop = dyn_cast<AffineForOp>(op);
    if (!loop)
      return {};
    return {{loop.getInductionVar(),
             getBound(loop.getLowerBoundMap(), loop.getLowerBoundOperands()),
             getBound(loop.getUpperBoundMap(), loop.getUpperBoundOperands()),
             loop.getStepAttr()}};
  }
};
} // namespace

void mlir::devmem::addAffineModels(DialectRegistry &registry) {
  addModels<AffineDialect, AffineModel, AffineRegions>(registry);
}
