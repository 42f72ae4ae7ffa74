//===- CudaTarget.cpp - Programs that run on CUDA -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CudaTarget.h"

#include "Libraries.h"
#include "Transforms/Fit/Budget.h"
#include "devmem/Analysis/KernelFlow.h"
#include "devmem/Jit/CudaHooks.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Target/LLVM/NVVM/Utils.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace mlir::devmem;

static bool hasLibdevice() {
  StringRef toolkit = NVVM::getCUDAToolkitPath();
  return !toolkit.empty() &&
         llvm::sys::fs::exists(toolkit + "/nvvm/libdevice/libdevice.10.bc");
}

static bool isDriverCall(StringRef symbol) {
  return symbol.consume_front("cu") && !symbol.empty() &&
         llvm::isUpper(symbol.front());
}

/// The linalg ops that did not become kernels will be loops on the host. No
/// pipeline can know that, since its user may yet map them.
static LogicalResult checkHostLinalg(ModuleOp module) {
  std::optional<ModuleBuffers> buffers;
  std::optional<KernelFlow> kernels;
  WalkResult walk = module.walk([&](linalg::LinalgOp op) -> WalkResult {
    if (!op->getParentOfType<FunctionOpInterface>())
      return WalkResult::advance();
    if (!kernels)
      kernels.emplace(buffers.emplace(module), /*device=*/0);
    if (buffers->getCalls().isDeviceCode(op))
      return WalkResult::advance();
    for (Value operand : op->getOperands()) {
      if (!isa<MemRefType>(operand.getType()))
        continue;
      Allocator place = kernels->getSources(operand).place;
      if (place.kind == Allocator::Devmem && place.scope == Scope::Device)
        return emitError(op.getLoc())
               << "this op would touch device memory from the host. It is a "
                  "kernel only if it begins with parallel loops and, for math, "
                  "CUDA_HOME names a toolkit; otherwise use managed memory";
    }
    return WalkResult::advance();
  });
  return failure(walk.wasInterrupted());
}

/// libdevmem_mgpu keeps a thread's device from call to call, and another module
/// may have set it.
static void selectDeviceOnEntry(ModuleOp module) {
  int64_t device = 0;
  llvm::SetVector<FunctionOpInterface> users;
  module.walk([&](Operation *op) {
    if (auto set = dyn_cast<gpu::SetDefaultDeviceOp>(op))
      device = getConstantIntValue(set.getDevIndex()).value_or(device);
    if (auto function = op->getParentOfType<FunctionOpInterface>();
        function && isa<gpu::AsyncOpInterface>(op))
      users.insert(function);
  });
  for (FunctionOpInterface function : users) {
    auto b = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(),
                                                &function.front());
    gpu::SetDefaultDeviceOp::create(
        b, arith::ConstantIntOp::create(b, device, 32));
  }
}

static LogicalResult mapKernels(ModuleOp module) {
  mapLinalgToKernels(module, hasLibdevice());
  return checkHostLinalg(module);
}

namespace {
struct MapKernelsPass : PassWrapper<MapKernelsPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MapKernelsPass)

  StringRef getArgument() const override { return "devmem-map-kernels"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<affine::AffineDialect, arith::ArithDialect, gpu::GPUDialect,
                    memref::MemRefDialect, scf::SCFDialect>();
  }
  void runOnOperation() override {
    if (failed(mapKernels(getOperation())))
      signalPassFailure();
  }
};

class CudaTarget final : public JitTarget {
public:
  StringRef getName() const override { return "cuda"; }
  DLDeviceType getDeviceType() const override { return kDLCUDA; }

  FailureOr<std::string> getMemoryPipeline(ModuleOp module,
                                           StringRef options) const override {
    // `fit` works on linalg ops, and must see which of them become kernels.
    if (options.contains("fit=") || fit::hasBudgetAttributes(module)) {
      static PassRegistration<MapKernelsPass> registration;
      return ("canonicalize,devmem-cuda-pipeline{kernels={devmem-map-kernels,"
              "canonicalize} " +
              options + "}")
          .str();
    }
    if (failed(mapKernels(module)))
      return failure();
    return ("canonicalize,devmem-cuda-pipeline{" + options + "}").str();
  }

  /// PTX needs no toolkit: the driver compiles it for the device at hand.
  std::string getDevicePipeline(ModuleOp module) const override {
    WalkResult walk = module.walk([](Operation *op) {
      return isa_and_present<gpu::GPUDialect>(op->getDialect())
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    });
    if (!walk.wasInterrupted())
      return {};
    selectDeviceOnEntry(module);
    return "gpu-launch-sink-index-computations,"
           "gpu-lower-to-nvvm-pipeline{cubin-format=isa cubin-chip=sm_70}";
  }

  std::vector<::devmem::jit::Hook> getHooks() const override {
    return ::devmem::jit::getCudaHooks();
  }

  ::devmem::jit::WaitForDevices getWaitForDevices() const override {
    return ::devmem::jit::waitForCudaDevices;
  }

  StringRef explainMissing(StringRef symbol) const override {
    return isDriverCall(symbol) ? "no CUDA driver, or one older than 12.0: "
                                : "";
  }

  std::vector<std::string> getLibrariesFor(StringRef symbol) const override {
    if (symbol.starts_with("mgpu") || symbol.starts_with("devmemMgpu"))
      return {getOwnLibrary("libdevmem_mgpu.so")};
    if (isDriverCall(symbol))
      return {"libcuda.so.1"};
    return {};
  }
};
} // namespace

const JitTarget &mlir::devmem::getCudaTarget() {
  static const CudaTarget target;
  return target;
}
