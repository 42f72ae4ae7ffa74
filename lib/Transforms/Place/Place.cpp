//===- Place.cpp - The --devmem-place pass --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Temporaries.h"
#include "../Utils.h"
#include "InsertFrees.h"
#include "devmem/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::devmem {
#define GEN_PASS_DEF_PLACEPASS
#include "devmem/Transforms/Passes.h.inc"
} // namespace mlir::devmem

using namespace mlir;
using namespace mlir::devmem;

namespace {
struct PlacePass : devmem::impl::PlacePassBase<PlacePass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(verifyNesting(getOperation())))
      return signalPassFailure();
    if (failed(verifyAlignmentOption(getOperation(), alignment)))
      return signalPassFailure();
    insertFrees(getOperation());
    placeTemporaries(getOperation(), pool, alignment);
    getOperation().walk([&](Operation *op) {
      if (auto alloc = dyn_cast<AllocOp>(op)) {
        alloc.setAlignment(getAlignment(alloc, alignment));
        giveDefaultPool(alloc);
      } else if (auto dealloc = dyn_cast<DeallocOp>(op)) {
        giveDefaultPool(dealloc);
      }
    });
  }

  template <typename Op>
  void giveDefaultPool(Op op) {
    if (op.getPool() || pool == PoolChoice::None)
      return;
    OpBuilder builder(op);
    op.getPoolMutable().assign(
        DefaultPoolOp::create(builder, op.getLoc(), op.getDevice(),
                              op.getScope(), PoolKind(pool.getValue())));
  }
};
} // namespace
