//===- GPUVendor.cpp - The answers of the GPU vendors' ops ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Models.h"

#include "Interfaces/Threads.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

using namespace mlir;
using namespace mlir::devmem;

namespace {
struct VendorModel : OpModel<VendorModel> {
  /// Most that take workgroup memory start a transfer, and their effects do not
  /// say when it ends.
  BufferEffect getBufferEffect(Operation *op, OpOperand &operand) const {
    BufferEffect effect = defaults::getBufferEffect(op, operand);
    return isInWorkgroupMemory(operand.get().getType()) &&
                   !isa<nvgpu::LdMatrixOp>(op)
               ? effect | BufferEffect::Keep
               : effect;
  }

  bool needsDeviceThread(Operation *op) const {
    // The host makes these descriptors.
    return !isa<nvgpu::TmaCreateDescriptorOp>(op);
  }
};

struct VendorRegions : RegionModel<VendorRegions> {
  Executor getRegionExecutor(Operation *) const { return Executor::Kernel; }
};
} // namespace

void mlir::devmem::addGPUVendorModels(DialectRegistry &registry) {
  // All their ops are alike, so their large headers are not needed.
  static constexpr StringLiteral kDialects[] = {
      "amdgpu", "nvgpu", "nvvm", "rocdl", "spirv", "xegpu", "xevm"};
  static SelfOwningTypeID ids[std::size(kDialects)];
  for (auto [dialect, id] : llvm::zip(kDialects, ids))
    registry.addExtension(
        id,
        std::make_unique<ModelExtension<VendorModel, VendorRegions>>(dialect));
}
