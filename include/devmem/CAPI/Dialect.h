//===- Dialect.h - C API of the devmem dialect --------------------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_CAPI_DIALECT_H
#define DEVMEM_CAPI_DIALECT_H

#include "devmem/Runtime/Runtime.h"
#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The handle also registers the dialect's extensions. Load the dialect before
/// getting a type or an attribute. Ops are built with MlirOperationState.
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Devmem, devmem);

/// `#devmem.scope<...>`. Null if `scope` is none of the enum's values.
MLIR_CAPI_EXPORTED MlirAttribute mlirDevmemScopeAttrGet(MlirContext context,
                                                        DevmemScope scope);
MLIR_CAPI_EXPORTED bool mlirAttributeIsADevmemScope(MlirAttribute attribute);
MLIR_CAPI_EXPORTED MlirTypeID mlirDevmemScopeAttrGetTypeID(void);
MLIR_CAPI_EXPORTED DevmemScope
mlirDevmemScopeAttrGetValue(MlirAttribute attribute);

/// The `kind` of a pool op, by its keyword, such as "caching". Null if there is
/// no such kind.
MLIR_CAPI_EXPORTED MlirAttribute mlirDevmemPoolKindAttrGet(MlirContext context,
                                                           MlirStringRef name);

/// The `stat` of `devmem.pool.stat`, by its keyword, such as "peak_used". Null
/// if there is no such statistic.
MLIR_CAPI_EXPORTED MlirAttribute mlirDevmemPoolStatAttrGet(MlirContext context,
                                                           MlirStringRef name);

/// `!devmem.pool<...>`. Null if `scope` is none of the enum's values.
MLIR_CAPI_EXPORTED MlirType mlirDevmemPoolTypeGet(MlirContext context,
                                                  DevmemScope scope,
                                                  bool isNative);
MLIR_CAPI_EXPORTED bool mlirTypeIsADevmemPool(MlirType type);
MLIR_CAPI_EXPORTED MlirTypeID mlirDevmemPoolTypeGetTypeID(void);
MLIR_CAPI_EXPORTED DevmemScope mlirDevmemPoolTypeGetScope(MlirType type);
MLIR_CAPI_EXPORTED bool mlirDevmemPoolTypeIsNative(MlirType type);

/// `!devmem.storage<...>`. Null if `scope` is none of the enum's values.
MLIR_CAPI_EXPORTED MlirType mlirDevmemStorageTypeGet(MlirContext context,
                                                     DevmemScope scope);
MLIR_CAPI_EXPORTED bool mlirTypeIsADevmemStorage(MlirType type);
MLIR_CAPI_EXPORTED MlirTypeID mlirDevmemStorageTypeGetTypeID(void);
MLIR_CAPI_EXPORTED DevmemScope mlirDevmemStorageTypeGetScope(MlirType type);

/// `!devmem.stream`.
MLIR_CAPI_EXPORTED MlirType mlirDevmemStreamTypeGet(MlirContext context);
MLIR_CAPI_EXPORTED bool mlirTypeIsADevmemStream(MlirType type);
MLIR_CAPI_EXPORTED MlirTypeID mlirDevmemStreamTypeGetTypeID(void);

#ifdef __cplusplus
}
#endif

#endif // DEVMEM_CAPI_DIALECT_H
