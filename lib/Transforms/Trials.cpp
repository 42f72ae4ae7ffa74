//===- Trials.cpp - Lowering a copy, to see its plan ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Trials.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::devmem;

ModuleCopy::ModuleCopy(ModuleOp original, ModuleOp host,
                       function_ref<bool(Operation *)> wanted)
    : copy(original.cloneWithoutRegions()) {
  copy->removeSymNameAttr();
  auto builder = OpBuilder::atBlockEnd(&copy->getBodyRegion().emplaceBlock());
  IRMapping copies;
  for (Operation &op : *original.getBody())
    if (!wanted || wanted(&op))
      builder.clone(op, copies);
  host.push_back(*copy);
}
