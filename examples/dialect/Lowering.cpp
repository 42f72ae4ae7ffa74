//===- Lowering.cpp - Simulates the npu with upstream's ops ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A transfer happens as late as it may: at its wait. A plan that reused its
// source too soon would then give a wrong value on every run.
//
//===----------------------------------------------------------------------===//

#include "Npu.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace npu;

static scf::ForOp createLoop(RewriterBase &b, Location loc, int64_t count) {
  Value zero = arith::ConstantIndexOp::create(b, loc, 0);
  Value end = arith::ConstantIndexOp::create(b, loc, count);
  Value one = arith::ConstantIndexOp::create(b, loc, 1);
  return scf::ForOp::create(b, loc, zero, end, one);
}

static void lower(RewriterBase &b, SquareOp op) {
  Location loc = op.getLoc();
  scf::ForOp loop = createLoop(b, loc, op.getInput().getType().getDimSize(0));
  b.setInsertionPointToStart(loop.getBody());
  Value i = loop.getInductionVar();
  Value x = memref::LoadOp::create(b, loc, op.getInput(), i);
  Value square = arith::MulIOp::create(b, loc, x, x);
  memref::StoreOp::create(b, loc, square, op.getOutput(), i);
  b.eraseOp(op);
}

static void lower(RewriterBase &b, RowOp op) {
  OpFoldResult zero = b.getIndexAttr(0), one = b.getIndexAttr(1);
  OpFoldResult length = b.getIndexAttr(op.getType().getDimSize(0));
  SmallVector<OpFoldResult> offsets = {op.getIndex(), zero},
                            sizes = {one, length}, strides = {one, one};
  b.replaceOpWithNewOp<memref::SubViewOp>(op, op.getType(), op.getMatrix(),
                                          offsets, sizes, strides);
}

static void lower(RewriterBase &b, RepeatOp op) {
  scf::ForOp loop = createLoop(b, op.getLoc(), op.getCount());
  b.inlineBlockBefore(op.getBody(), loop.getBody()->getTerminator(),
                      loop.getInductionVar());
  b.eraseOp(op);
}

static void lower(RewriterBase &b, DmaWaitOp op) {
  auto start = op.getToken().getDefiningOp<DmaStartOp>();
  b.replaceOpWithNewOp<memref::CopyOp>(op, start.getSource(),
                                       start.getTarget());
  b.eraseOp(start);
}

static void lower(RewriterBase &b, AllocOp op) {
  b.replaceOpWithNewOp<memref::AllocOp>(op, op.getType(), op.getSizes(),
                                        op.getAlignmentAttr());
}

static void lower(RewriterBase &b, FreeOp op) {
  b.replaceOpWithNewOp<memref::DeallocOp>(op, op.getBuffer());
}

/// Checks that `op`, if it is a start or a wait, is one half of a pair.
static WalkResult checkTransfer(Operation *op) {
  if (isa<DmaStartOp>(op) &&
      !(op->hasOneUse() && isa<DmaWaitOp>(*op->user_begin())))
    return op->emitOpError("needs one npu.dma_wait as its only user");
  if (isa<DmaWaitOp>(op) && !op->getOperand(0).getDefiningOp<DmaStartOp>())
    return op->emitOpError("needs the result of an npu.dma_start");
  return WalkResult::advance();
}

namespace {
struct LoweringPass : PassWrapper<LoweringPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LoweringPass)

  StringRef getArgument() const final { return "npu-lower"; }
  StringRef getDescription() const final {
    return "Simulate the npu with upstream's ops";
  }
  void getDependentDialects(DialectRegistry &registry) const final {
    registry
        .insert<arith::ArithDialect, memref::MemRefDialect, scf::SCFDialect>();
  }

  void runOnOperation() final {
    if (getOperation().walk(checkTransfer).wasInterrupted())
      return signalPassFailure();
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      if (isa<SquareOp, RowOp, RepeatOp, DmaWaitOp, AllocOp, FreeOp>(op))
        ops.push_back(op);
    });
    IRRewriter rewriter(&getContext());
    for (Operation *op : ops) {
      rewriter.setInsertionPoint(op);
      TypeSwitch<Operation *>(op)
          .Case<SquareOp, RowOp, RepeatOp, DmaWaitOp, AllocOp, FreeOp>(
              [&](auto known) { lower(rewriter, known); });
    }
  }
};
} // namespace

void npu::registerLoweringPass() { PassRegistration<LoweringPass>(); }
