//===- Vector.cpp - The answers of vector ops -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Models.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::devmem;

namespace {
struct VectorModel : OpModel<VectorModel> {
  bool acceptsAnySpace(Operation *, OpOperand &) const { return true; }
  Executor getAccessExecutor(Operation *) const { return Executor::Here; }
};

struct VectorRegions : RegionModel<VectorRegions> {
  bool acceptsNewOps(Operation *op) const { return !isa<vector::MaskOp>(op); }
};
} // namespace

void mlir::devmem::addVectorModels(DialectRegistry &registry) {
  addModels<vector::VectorDialect, VectorModel, VectorRegions>(registry);
}
