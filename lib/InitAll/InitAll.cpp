//===- InitAll.cpp - Registration of all of devmem ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/InitAll.h"

#include "devmem/Conversion/Passes.h"
#include "devmem/Dialect/Devmem.h"
#include "devmem/Interfaces/BufferOpInterface.h"
#include "devmem/Pipelines/Pipelines.h"

#include <mutex>

using namespace mlir;

void mlir::devmem::registerDevmemDialects(DialectRegistry &registry) {
  registry.insert<DevmemDialect>();
  registerBufferOpInterfaceModels(registry);
  registerConvertDevmemToLLVMInterface(registry);
}

void mlir::devmem::registerDevmemPasses() {
  // An MLIR with assertions aborts if a pipeline is registered twice.
  static std::once_flag once;
  std::call_once(once, [] {
    registerDevmemConversionPasses();
    registerDevmemTransformsPasses();
    registerDevmemPipelines();
  });
}
