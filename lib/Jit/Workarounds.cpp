//===- Workarounds.cpp - Fits IR to upstream's lowerings ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Workarounds.h"

#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"
#include "mlir/Rewrite/PatternApplicator.h"

using namespace mlir;

static bool isInKernel(Operation *op) {
  return op->getParentOfType<gpu::LaunchOp>() ||
         op->getParentOfType<gpu::GPUModuleOp>();
}

void mlir::devmem::expandStridedCopies(ModuleOp module) {
  module.getContext()->loadDialect<linalg::LinalgDialect>();
  module.walk([](memref::CopyOp copy) {
    auto source = dyn_cast<MemRefType>(copy.getSource().getType());
    auto target = dyn_cast<MemRefType>(copy.getTarget().getType());
    auto isContiguous = [](MemRefType type) {
      return type.getLayout().isIdentity() ||
             memref::isStaticShapeAndContiguousRowMajor(type);
    };
    if (!source || !target || !source.getElementType().isIntOrIndexOrFloat() ||
        (isContiguous(source) && isContiguous(target)))
      return;
    OpBuilder builder(copy);
    linalg::CopyOp::create(builder, copy.getLoc(), copy.getSource(),
                           copy.getTarget());
    copy.erase();
  });
}

/// Gives back, after `op`, the stack that it takes.
static void restoreStackAfter(Operation *op) {
  op->getContext()->loadDialect<LLVM::LLVMDialect>();
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value stack = LLVM::StackSaveOp::create(
      builder, builder.getType<LLVM::LLVMPointerType>());
  builder.setInsertionPointAfter(op);
  LLVM::StackRestoreOp::create(builder, stack);
}

void mlir::devmem::expandAllocaScopes(ModuleOp module) {
  module.walk([](memref::AllocaScopeOp scope) {
    restoreStackAfter(scope);
    IRRewriter rewriter(scope);
    Block *body = &scope.getBodyRegion().front();
    Operation *exit = body->getTerminator();
    rewriter.inlineBlockBefore(body, scope);
    rewriter.replaceOp(scope, exit->getOperands());
    rewriter.eraseOp(exit);
  });
}

/// Whether upstream makes a correct OpenMP reduction of `region`. It knows a
/// few more, but starts some of those from a value that is not neutral.
static bool isOpenMPReduction(Region &region) {
  Block &body = region.front();
  Operation &combiner = body.front();
  Type type = body.getArgument(0).getType();
  return isa<arith::AddFOp, arith::MulFOp, arith::AddIOp, arith::MulIOp,
             arith::AndIOp, arith::OrIOp, arith::XOrIOp>(combiner) &&
         combiner.getNextNode() == body.getTerminator() &&
         body.getTerminator()->getOperand(0) == combiner.getResult(0) &&
         llvm::all_of(body.getArguments(), std::mem_fn(&Value::hasOneUse)) &&
         (type.isF32() || type.isF64() || type.isInteger(32) ||
          type.isInteger(64));
}

void mlir::devmem::prepareParallelLoops(ModuleOp module) {
  SmallVector<scf::ParallelOp> loops;
  module.walk([&](scf::ParallelOp loop) {
    if (isInKernel(loop) ||
        !llvm::all_of(loop.getBody()->getTerminator()->getRegions(),
                      isOpenMPReduction))
      loops.push_back(loop);
    else if (loop.getNumResults())
      // Upstream takes stack for the results each time that the loop begins.
      restoreStackAfter(loop);
  });
  if (loops.empty())
    return;
  // The first step of this conversion, unlike parallelForToNestedFors, takes
  // reductions.
  RewritePatternSet patterns(module.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();
  PatternRewriter rewriter(module.getContext());
  for (scf::ParallelOp loop : loops)
    (void)applicator.matchAndRewrite(loop, rewriter);
}

void mlir::devmem::freeInDefaultSpace(ModuleOp module) {
  module.walk([](memref::DeallocOp dealloc) {
    BaseMemRefType type = dealloc.getMemref().getType();
    if (!type.getMemorySpace())
      return;
    auto plain = cast<PtrLikeTypeInterface>(type).clonePtrWith(
        Attribute(), /*elementType=*/std::nullopt);
    OpBuilder builder(dealloc);
    dealloc.getMemrefMutable().assign(memref::MemorySpaceCastOp::create(
        builder, dealloc.getLoc(), *plain, dealloc.getMemref()));
  });
}
