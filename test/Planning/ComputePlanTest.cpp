//===- ComputePlanTest.cpp - Making a plan changes no IR ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/MemoryPlan.h"
#include "devmem/InitAll.h"
#include "devmem/Transforms/Passes.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace mlir::devmem;

namespace {
class ComputePlanTest : public testing::TestWithParam<const char *> {};
} // namespace

TEST_P(ComputePlanTest, ChangesNoIR) {
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerDevmemDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(
      std::string(PROGRAMS_DIR "/") + GetParam(), &context);
  ASSERT_TRUE(module);
  PassManager passes(&context);
  passes.addPass(createImportPass());
  ASSERT_TRUE(succeeded(passes.run(*module)));

  OperationFingerPrint before(*module);
  ModuleBuffers buffers(*module);
  CalleeEffects callees(buffers.getCalls());
  DenseMap<Operation *, Ceiling> ceilings = findCeilings(buffers);
  size_t arenas = 0, excesses = 0;
  for (const Calls::Node *node : buffers.getCalls().getBottomUpOrder()) {
    PlanContext function(buffers.getFlow(node), callees, PlanOptions());
    function.ceiling = ceilings.lookup(node->function);
    arenas += computePlan(function).arenas.size();
    excesses += computePlan(function, CalleeNeeds(), Limit{1, "a limit"})
                    .findExcess() != nullptr;
  }
  EXPECT_GT(arenas, 0U);
  EXPECT_GT(excesses, 0U);
  EXPECT_TRUE(OperationFingerPrint(*module) == before);
}

INSTANTIATE_TEST_SUITE_P(Programs, ComputePlanTest,
                         testing::Values("peaks/basics.mlir", "blocks.mlir",
                                         "dynamic.mlir", "idle-arenas.mlir",
                                         "in-place.mlir", "loops.mlir",
                                         "reuse-results.mlir"));
