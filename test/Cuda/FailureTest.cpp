//===- FailureTest.cpp - Each driver call fails in turn -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FakeCuda.h"
#include "devmem/Jit/Executable.h"
#include "devmem/Jit/Lowering.h"
#include "devmem/Jit/Meter.h"
#include "mlir/Parser/Parser.h"

#include <gmock/gmock.h>

using namespace mlir;
using namespace mlir::devmem;
using namespace ::devmem::jit;
using testing::HasSubstr;

static std::unique_ptr<Executable> compile(const std::string &options) {
  DialectRegistry registry;
  registerJit(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  const JitTarget &target = *JitTarget::lookup("cuda");
  JitLowering lowering(target);
  auto module = parseSourceFile<ModuleOp>(PROGRAM, &context);
  if (!module || failed(lowering.manageMemory(*module, options)) ||
      failed(lowering.lowerToLLVM(*module, /*forExecutable=*/true)))
    return nullptr;
  ExecutableOptions executableOptions;
  executableOptions.entries = {"main"};
  return Executable::create(*module, target, executableOptions);
}

/// Once the default pools have given back what they only keep for reuse.
static FakeCudaUsage getUsageAfterTrim() {
  for (DevmemScope scope : {DEVMEM_SCOPE_DEVICE, DEVMEM_SCOPE_MANAGED}) {
    for (DevmemPoolKind kind : {DEVMEM_POOL_NAIVE, DEVMEM_POOL_CACHING}) {
      DevmemPool *pool = nullptr;
      EXPECT_EQ(
          devmemPoolGetDefault(DEVMEM_BACKEND_CUDA, 0, scope, kind, &pool),
          DEVMEM_SUCCESS);
      EXPECT_EQ(devmemPoolTrimTo(pool, 0), DEVMEM_SUCCESS);
    }
  }
  return fakeCudaGetUsage();
}

static void failEachCall(const std::string &options) {
  Meter meter;
  std::unique_ptr<Executable> program = compile(options);
  ASSERT_TRUE(program);
  auto run = [&] {
    testing::internal::CaptureStdout();
    std::optional<CallError> error =
        Frame(program->getTraits(), /*stream=*/nullptr)
            .run(program->getEntryPoint("main"), nullptr);
    return std::pair(error, testing::internal::GetCapturedStdout());
  };
  auto [firstError, output] = run();
  ASSERT_FALSE(firstError) << firstError->message;
  FakeCudaUsage before = getUsageAfterTrim();

  unsigned reported = 0;
  for (uint64_t nth = 1;; ++nth) {
    fakeCudaFailCall(nullptr, nth, /*status=*/999);
    auto [error, newOutput] = run();
    const char *call = fakeCudaGetFailedCall();
    fakeCudaReset();
    SCOPED_TRACE(std::to_string(nth) + ": " + (call ? call : "none"));
    // A hook's query of the device counts as part of the call that it wraps.
    std::string name = call && StringRef(call) != "cuCtxGetDevice" ? call : "";
    // The runtime can do without some calls, and then the result must be right.
    if (error)
      EXPECT_THAT(error->message,
                  HasSubstr(name + " failed with CUDA_ERROR_UNKNOWN"));
    else
      EXPECT_EQ(newOutput, output);
    reported += error.has_value();

    FakeCudaUsage after = getUsageAfterTrim();
    ASSERT_EQ(meter.getNumLiveBlocks(), 0u);
    ASSERT_EQ(after.allocations, before.allocations);
    ASSERT_EQ(after.physicalHandles, before.physicalHandles);
    ASSERT_EQ(after.pools, before.pools);
    ASSERT_EQ(after.streams, before.streams);
    // Pools keep events for reuse.
    if (options != "pool=caching") {
      ASSERT_EQ(after.events, before.events);
    }
    if (!call)
      break;
  }
  EXPECT_GT(reported, 20u);
}

TEST(CudaFailure, DirectCalls) { failEachCall("pool=none"); }
TEST(CudaFailure, NativePools) { failEachCall("pool=native"); }
TEST(CudaFailure, CachingPools) { failEachCall("pool=caching"); }
