//===- KernelMapping.cpp - Linalg ops become kernels ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Upstream's mapping of parallel loops gives each block one thread, and fails
// at run time when a second or third loop passes the grid's limit of 65,535.
//
//===----------------------------------------------------------------------===//

#include "CudaTarget.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"

using namespace mlir;

static constexpr int64_t kBlockSize = 256;

/// LLVM crashes on these where it compiles for NVPTX.
static bool isHostOnly(Type type) {
  return type
      .walk([](FloatType real) {
        return real.getWidth() > 64 ? WalkResult::interrupt()
                                    : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Whether threads share host memory that a kernel could only get a copy of.
static bool writesSharedHostMemory(linalg::LinalgOp op) {
  if (!op->getParentOfType<scf::ParallelOp>() &&
      !op->getParentOfType<scf::ForallOp>())
    return false;
  return llvm::any_of(op.getDpsInits(), [](Value buffer) {
    while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
      buffer = view.getViewSource();
    return isa_and_present<memref::AllocaOp, memref::GetGlobalOp>(
        buffer.getDefiningOp());
  });
}

static bool canMap(linalg::LinalgOp op, bool hasLibdevice) {
  if (!op.hasPureBufferSemantics() || !op.getNumLoops() ||
      !linalg::isParallelIterator(op.getIteratorTypesArray().front()) ||
      op->getParentOfType<gpu::LaunchOp>() ||
      op->getParentOfType<gpu::GPUModuleOp>() || writesSharedHostMemory(op) ||
      llvm::any_of(op->getOperandTypes(), isHostOnly))
    return false;
  // A kernel's threads must not share an output element, as a loop's may.
  for (OpOperand &output : op.getDpsInitsMutable())
    for (auto [loop, kind] : llvm::enumerate(op.getIteratorTypesArray()))
      if (linalg::isParallelIterator(kind) &&
          !op.getMatchingIndexingMap(&output).isFunctionOfDim(loop))
        return false;
  return llvm::all_of(*op.getBlock(), [&](Operation &inner) {
    if (llvm::any_of(inner.getResultTypes(), isHostOnly))
      return false;
    Dialect *dialect = inner.getDialect();
    return isa_and_present<arith::ArithDialect, index::IndexDialect,
                           linalg::LinalgDialect>(dialect) ||
           isa<memref::LoadOp, affine::AffineApplyOp>(inner) ||
           (isa_and_present<math::MathDialect>(dialect) && hasLibdevice);
  });
}

/// `loop` counts from 0 in steps of 1.
static void mapLoop(scf::ParallelOp loop) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Value one = arith::ConstantIndexOp::create(b, 1);
  Value blockSize = arith::ConstantIndexOp::create(b, kBlockSize);
  Value total = one;
  for (Value extent : loop.getUpperBound())
    total = b.createOrFold<arith::MulIOp>(total, extent);
  Value blocks = b.createOrFold<arith::DivUIOp>(
      b.createOrFold<arith::AddIOp>(
          total, arith::ConstantIndexOp::create(b, kBlockSize - 1)),
      blockSize);
  auto launch = gpu::LaunchOp::create(b, blocks, one, one, blockSize, one, one);

  b.setInsertionPointToStart(&launch.getBody().front());
  Value thread = arith::AddIOp::create(
      b, arith::MulIOp::create(b, launch.getBlockIds().x, blockSize),
      launch.getThreadIds().x);
  auto guard = scf::IfOp::create(
      b, arith::CmpIOp::create(b, arith::CmpIPredicate::ult, thread, total));
  gpu::TerminatorOp::create(b);

  b.setInsertionPoint(guard.thenYield());
  SmallVector<Value> variables = loop.getInductionVars();
  for (unsigned index : llvm::reverse(llvm::seq(loop.getNumLoops()))) {
    Value extent = loop.getUpperBound()[index];
    variables[index].replaceAllUsesWith(
        arith::RemUIOp::create(b, thread, extent));
    thread = arith::DivUIOp::create(b, thread, extent);
  }
  for (Operation &op :
       llvm::make_early_inc_range(loop.getBody()->without_terminator()))
    op.moveBefore(guard.thenYield());
  loop.erase();
}

void mlir::devmem::mapLinalgToKernels(ModuleOp module, bool hasLibdevice) {
  module.getContext()
      ->loadDialect<affine::AffineDialect, arith::ArithDialect, gpu::GPUDialect,
                    memref::MemRefDialect, scf::SCFDialect>();
  SmallVector<linalg::LinalgOp> ops;
  module.walk([&](linalg::LinalgOp op) {
    if (canMap(op, hasLibdevice))
      ops.push_back(op);
  });
  IRRewriter rewriter(module.getContext());
  for (linalg::LinalgOp op : ops) {
    rewriter.setInsertionPoint(op);
    FailureOr<linalg::LinalgLoops> loops =
        linalg::linalgOpToParallelLoops(rewriter, op);
    if (failed(loops))
      continue;
    op.erase();
    // A parallel loop may be listed once for each of its dimensions.
    loops->erase(llvm::unique(*loops), loops->end());
    for (Operation *loop : llvm::reverse(*loops)) {
      auto parallel = dyn_cast<scf::ParallelOp>(loop);
      if (loop == loops->front())
        mapLoop(parallel);
      else if (parallel)
        (void)scf::parallelForToNestedFors(rewriter, parallel);
    }
  }
}
