//===- Passes.h - C API of devmem's passes and pipelines ----------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_CAPI_PASSES_H
#define DEVMEM_CAPI_PASSES_H

#include "mlir-c/Pass.h"

// A mlirCreate and a mlirRegister function for each pass.
#include "devmem/Conversion/Passes.capi.h.inc"
#include "devmem/Transforms/Passes.capi.h.inc"

#ifdef __cplusplus
extern "C" {
#endif

/// Registers every pass and pipeline, so that mlirParsePassPipeline and
/// mlirOpPassManagerAddPipeline know their names. Calling it again is harmless.
MLIR_CAPI_EXPORTED void mlirRegisterDevmemPasses(void);

#ifdef __cplusplus
}
#endif

#endif // DEVMEM_CAPI_PASSES_H
