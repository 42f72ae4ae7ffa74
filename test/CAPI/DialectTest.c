//===- DialectTest.c - Uses the dialect's C API from C --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/CAPI/Dialect.h"
#include "devmem/CAPI/Passes.h"
#include "mlir-c/BuiltinTypes.h"
#include "mlir-c/RegisterEverything.h"

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition)                                                      \
  ((condition) ? (void)0                                                       \
               : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))
#define TEXT mlirStringRefCreateFromCString

static void print(MlirStringRef text, void *unused) {
  fwrite(text.data, 1, text.length, stdout);
}

static void testTypesAndAttributes(MlirContext context) {
  MlirType pool = mlirDevmemPoolTypeGet(context, DEVMEM_SCOPE_PINNED, false);
  MlirType native = mlirDevmemPoolTypeGet(context, DEVMEM_SCOPE_DEVICE, true);
  MlirType storage = mlirDevmemStorageTypeGet(context, DEVMEM_SCOPE_MANAGED);
  MlirType stream = mlirDevmemStreamTypeGet(context);
  MlirType types[] = {pool, native, storage, stream};
  MlirTypeID ids[] = {
      mlirDevmemPoolTypeGetTypeID(), mlirDevmemPoolTypeGetTypeID(),
      mlirDevmemStorageTypeGetTypeID(), mlirDevmemStreamTypeGetTypeID()};
  for (int i = 0; i < 4; ++i) {
    mlirTypePrint(types[i], print, NULL);
    puts("");
    EXPECT(mlirTypeIDEqual(mlirTypeGetTypeID(types[i]), ids[i]));
    EXPECT(mlirTypeIsADevmemPool(types[i]) == (i < 2));
    EXPECT(mlirTypeIsADevmemStorage(types[i]) == (i == 2));
    EXPECT(mlirTypeIsADevmemStream(types[i]) == (i == 3));
  }
  EXPECT(mlirDevmemPoolTypeGetScope(pool) == DEVMEM_SCOPE_PINNED);
  EXPECT(!mlirDevmemPoolTypeIsNative(pool));
  EXPECT(mlirDevmemPoolTypeIsNative(native));
  EXPECT(mlirDevmemStorageTypeGetScope(storage) == DEVMEM_SCOPE_MANAGED);

  MlirAttribute scope = mlirDevmemScopeAttrGet(context, DEVMEM_SCOPE_HOST);
  mlirAttributePrint(scope, print, NULL);
  puts("");
  EXPECT(mlirAttributeIsADevmemScope(scope));
  EXPECT(!mlirAttributeIsADevmemScope(
      mlirDevmemPoolKindAttrGet(context, TEXT("naive"))));
  EXPECT(mlirTypeIDEqual(mlirAttributeGetTypeID(scope),
                         mlirDevmemScopeAttrGetTypeID()));
  EXPECT(mlirDevmemScopeAttrGetValue(scope) == DEVMEM_SCOPE_HOST);
}

static void testBadValues(MlirContext context) {
  DevmemScope bad = (DevmemScope)4;
  EXPECT(mlirTypeIsNull(mlirDevmemPoolTypeGet(context, bad, false)));
  EXPECT(mlirTypeIsNull(mlirDevmemStorageTypeGet(context, bad)));
  EXPECT(mlirAttributeIsNull(mlirDevmemScopeAttrGet(context, bad)));
  EXPECT(mlirAttributeIsNull(mlirDevmemPoolKindAttrGet(context, TEXT("x"))));
  EXPECT(mlirAttributeIsNull(mlirDevmemPoolStatAttrGet(context, TEXT(""))));
}

/// Appends an op with one operand, attribute and result, and gives the result.
static MlirValue append(MlirBlock block, const char *name, MlirValue operand,
                        const char *key, MlirAttribute value, MlirType type) {
  MlirContext context = mlirTypeGetContext(type);
  MlirOperationState state =
      mlirOperationStateGet(TEXT(name), mlirLocationUnknownGet(context));
  MlirNamedAttribute attribute =
      mlirNamedAttributeGet(mlirIdentifierGet(context, TEXT(key)), value);
  mlirOperationStateAddOperands(&state, 1, &operand);
  mlirOperationStateAddAttributes(&state, 1, &attribute);
  mlirOperationStateAddResults(&state, 1, &type);
  MlirOperation op = mlirOperationCreate(&state);
  mlirBlockAppendOwnedOperation(block, op);
  return mlirOperationGetResult(op, 0);
}

static void testOps(MlirContext context) {
  MlirModule module =
      mlirModuleCreateParse(context, TEXT("devmem.host_device"));
  MlirBlock body = mlirModuleGetBody(module);
  MlirValue device =
      mlirOperationGetResult(mlirBlockGetFirstOperation(body), 0);
  MlirValue pool =
      append(body, "devmem.pool.default", device, "kind",
             mlirDevmemPoolKindAttrGet(context, TEXT("naive")),
             mlirDevmemPoolTypeGet(context, DEVMEM_SCOPE_HOST, false));
  append(body, "devmem.pool.stat", pool, "stat",
         mlirDevmemPoolStatAttrGet(context, TEXT("peak_used")),
         mlirIndexTypeGet(context));
  EXPECT(mlirOperationVerify(mlirModuleGetOperation(module)));
  mlirOperationPrint(mlirModuleGetOperation(module), print, NULL);
  mlirModuleDestroy(module);
}

/// Runs the passes, prints the module and destroys the passes.
static void run(MlirPassManager passes, MlirModule module) {
  MlirOperation op = mlirModuleGetOperation(module);
  EXPECT(mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(passes, op)));
  mlirOperationPrint(op, print, NULL);
  mlirPassManagerDestroy(passes);
}

static MlirPassManager parsePipeline(MlirContext context, const char *text) {
  MlirPassManager passes = mlirPassManagerCreate(context);
  EXPECT(mlirLogicalResultIsSuccess(mlirOpPassManagerAddPipeline(
      mlirPassManagerGetAsOpPassManager(passes), TEXT(text), print, NULL)));
  return passes;
}

static void testPasses(MlirContext context) {
  MlirStringRef program = TEXT("func.func @f() -> f32 {"
                               "  %a = memref.alloc() : memref<f32>"
                               "  %x = memref.load %a[] : memref<f32>"
                               "  return %x : f32"
                               "}");
  MlirModule module = mlirModuleCreateParse(context, program);
  MlirPassManager passes = mlirPassManagerCreate(context);
  mlirPassManagerAddOwnedPass(passes, mlirCreateDevmemTransformsImportPass());
  mlirPassManagerAddOwnedPass(passes, mlirCreateDevmemTransformsPlacePass());
  run(passes, module);
  mlirRegisterAllPasses();
  run(parsePipeline(context, "convert-to-llvm"), module);
  mlirModuleDestroy(module);

  mlirRegisterDevmemPasses();
  mlirRegisterDevmemPasses();
  module = mlirModuleCreateParse(context, program);
  run(parsePipeline(context, "devmem-openmp-pipeline{pool=none}"), module);
  mlirModuleDestroy(module);
}

int main(void) {
  MlirDialectHandle devmem = mlirGetDialectHandle__devmem__();
  EXPECT(mlirStringRefEqual(mlirDialectHandleGetNamespace(devmem),
                            TEXT("devmem")));
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  mlirDialectHandleInsertDialect(devmem, registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  EXPECT(
      !mlirDialectIsNull(mlirContextGetOrLoadDialect(context, TEXT("devmem"))));

  testTypesAndAttributes(context);
  testBadValues(context);
  testOps(context);
  testPasses(context);

  mlirContextDestroy(context);
  mlirDialectRegistryDestroy(registry);
  return 0;
}
