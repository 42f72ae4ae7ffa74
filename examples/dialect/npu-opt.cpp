//===- npu-opt.cpp - mlir-opt with devmem and the npu dialect -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Npu.h"

#include "devmem/InitAll.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::registerAllPasses();
  mlir::devmem::registerDevmemPasses();
  npu::registerLoweringPass();

  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::devmem::registerDevmemDialects(registry);
  registry.insert<npu::NpuDialect>();
  npu::registerMpiModels(registry);

  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "npu optimizer driver\n", registry));
}
