//===- Passes.cpp - C API of devmem's passes and pipelines ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/CAPI/Passes.h"

#include "devmem/Conversion/Passes.h"
#include "devmem/InitAll.h"
#include "devmem/Transforms/Passes.h"
#include "mlir/CAPI/Pass.h"

using namespace mlir;
using namespace mlir::devmem;

#include "devmem/Conversion/Passes.capi.cpp.inc"
#include "devmem/Transforms/Passes.capi.cpp.inc"

void mlirRegisterDevmemPasses() { registerDevmemPasses(); }
