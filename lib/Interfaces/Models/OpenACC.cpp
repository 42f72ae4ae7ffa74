//===- OpenACC.cpp - The answers of acc ops -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Models.h"

#include "mlir/Dialect/OpenACC/OpenACC.h"

using namespace mlir;
using namespace mlir::devmem;

namespace {
struct OpenACCModel : OpModel<OpenACCModel> {
  WorkEnd getWorkEnd(Operation *) const { return WorkEnd::Unknown; }
};

struct OpenACCRegions : RegionModel<OpenACCRegions> {
  Executor getRegionExecutor(Operation *op) const {
    return isa<acc::KernelsOp, acc::ParallelOp, acc::SerialOp>(op)
               ? Executor::Offloaded
               : Executor::Unknown;
  }
  bool acceptsNewOps(Operation *op) const {
    return !isa<acc::AtomicCaptureOp>(op);
  }
};
} // namespace

void mlir::devmem::addOpenACCModels(DialectRegistry &registry) {
  addModels<acc::OpenACCDialect, OpenACCModel, OpenACCRegions>(registry);
}
