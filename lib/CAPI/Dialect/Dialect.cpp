//===- Dialect.cpp - C API of the devmem dialect --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/CAPI/Dialect.h"

#include "devmem/Dialect/Devmem.h"
#include "devmem/InitAll.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/CAPI/Support.h"

using namespace mlir;
using namespace mlir::devmem;

// MLIR's macro for this would leave out the extensions.
MlirDialectHandle mlirGetDialectHandle__devmem__() {
  static MlirDialectRegistrationHooks hooks = {
      [](MlirDialectRegistry registry) {
        registerDevmemDialects(*unwrap(registry));
      },
      [](MlirContext context) {
        DialectRegistry registry;
        registerDevmemDialects(registry);
        unwrap(context)->appendDialectRegistry(registry);
        return wrap(unwrap(context)->getOrLoadDialect<DevmemDialect>());
      },
      [] { return wrap(DevmemDialect::getDialectNamespace()); }};
  return {&hooks};
}

template <typename T, typename Enum, typename... Rest>
static T getOrNull(MlirContext context, std::optional<Enum> value,
                   Rest... rest) {
  return value ? T::get(unwrap(context), *value, rest...) : T();
}

MlirAttribute mlirDevmemScopeAttrGet(MlirContext context, DevmemScope scope) {
  return wrap(getOrNull<ScopeAttr>(context, symbolizeScope(scope)));
}

bool mlirAttributeIsADevmemScope(MlirAttribute attribute) {
  return isa<ScopeAttr>(unwrap(attribute));
}

MlirTypeID mlirDevmemScopeAttrGetTypeID() {
  return wrap(ScopeAttr::getTypeID());
}

DevmemScope mlirDevmemScopeAttrGetValue(MlirAttribute attribute) {
  return DevmemScope(cast<ScopeAttr>(unwrap(attribute)).getValue());
}

MlirAttribute mlirDevmemPoolKindAttrGet(MlirContext context,
                                        MlirStringRef name) {
  return wrap(
      getOrNull<PoolKindAttr>(context, symbolizePoolKind(unwrap(name))));
}

MlirAttribute mlirDevmemPoolStatAttrGet(MlirContext context,
                                        MlirStringRef name) {
  return wrap(
      getOrNull<PoolStatAttr>(context, symbolizePoolStat(unwrap(name))));
}

MlirType mlirDevmemPoolTypeGet(MlirContext context, DevmemScope scope,
                               bool isNative) {
  return wrap(getOrNull<PoolType>(context, symbolizeScope(scope), isNative));
}

bool mlirTypeIsADevmemPool(MlirType type) {
  return isa<PoolType>(unwrap(type));
}

MlirTypeID mlirDevmemPoolTypeGetTypeID() { return wrap(PoolType::getTypeID()); }

DevmemScope mlirDevmemPoolTypeGetScope(MlirType type) {
  return DevmemScope(cast<PoolType>(unwrap(type)).getScope());
}

bool mlirDevmemPoolTypeIsNative(MlirType type) {
  return cast<PoolType>(unwrap(type)).getNative();
}

MlirType mlirDevmemStorageTypeGet(MlirContext context, DevmemScope scope) {
  return wrap(getOrNull<StorageType>(context, symbolizeScope(scope)));
}

bool mlirTypeIsADevmemStorage(MlirType type) {
  return isa<StorageType>(unwrap(type));
}

MlirTypeID mlirDevmemStorageTypeGetTypeID() {
  return wrap(StorageType::getTypeID());
}

DevmemScope mlirDevmemStorageTypeGetScope(MlirType type) {
  return DevmemScope(cast<StorageType>(unwrap(type)).getScope());
}

MlirType mlirDevmemStreamTypeGet(MlirContext context) {
  return wrap(StreamType::get(unwrap(context)));
}

bool mlirTypeIsADevmemStream(MlirType type) {
  return isa<StreamType>(unwrap(type));
}

MlirTypeID mlirDevmemStreamTypeGetTypeID() {
  return wrap(StreamType::getTypeID());
}
