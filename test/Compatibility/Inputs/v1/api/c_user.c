// A user of release 1's C headers. It is compiled, and never run.

#include "devmem/CAPI/Dialect.h"
#include "devmem/CAPI/Jit.h"
#include "devmem/CAPI/Passes.h"
#include "devmem/Jit/Value.h"
#include "devmem/Runtime/Backend.h"
#include "devmem/Runtime/Mgpu.h"
#include "devmem/Runtime/Runtime.h"
#include "devmem/Runtime/Sanitizer.h"

// Stored programs hold these numbers.
_Static_assert(DEVMEM_SUCCESS == 0 && DEVMEM_ERROR_INVALID_ARGUMENT == 1 &&
                   DEVMEM_ERROR_OUT_OF_MEMORY == 2 &&
                   DEVMEM_ERROR_NO_SUCH_DEVICE == 3 &&
                   DEVMEM_ERROR_BACKEND_UNAVAILABLE == 4 &&
                   DEVMEM_ERROR_VENDOR == 5 && DEVMEM_ERROR_UNSUPPORTED == 6,
               "statuses");
_Static_assert(DEVMEM_BACKEND_HOST == 0 && DEVMEM_BACKEND_OPENMP == 1 &&
                   DEVMEM_BACKEND_CUDA == 2,
               "back ends");
_Static_assert(DEVMEM_SCOPE_DEVICE == 0 && DEVMEM_SCOPE_MANAGED == 1 &&
                   DEVMEM_SCOPE_PINNED == 2 && DEVMEM_SCOPE_HOST == 3,
               "scopes");
_Static_assert(DEVMEM_POOL_NAIVE == 0 && DEVMEM_POOL_CACHING == 1 &&
                   DEVMEM_STAT_USED == 0 && DEVMEM_STAT_VENDOR_FREES == 8,
               "pools");

void devmemOnFailure(const char *location, const DevmemFailure *failure) {
  devmemSanitizerAbort(location, failure);
}

uint64_t usePools(void *stream) {
  int32_t count;
  DevmemStatus status = devmemGetDeviceCount(DEVMEM_BACKEND_CUDA, &count);
  DevmemPool *pool;
  DevmemPoolProperties properties = {.structSize = sizeof properties,
                                     .limitBytes = 1,
                                     .maxAllocationBytes = 1,
                                     .initialBytes = 1,
                                     .releaseThresholdBytes = 1,
                                     .zeroFill = 1};
  status = devmemPoolGetDefault(DEVMEM_BACKEND_HOST, DEVMEM_HOST_DEVICE,
                                DEVMEM_SCOPE_HOST, DEVMEM_POOL_NAIVE, &pool);
  DevmemPoolInfo info;
  status = devmemPoolGetInfo(pool, &info);
  status = devmemPoolFindDefault(info.backend, info.device, info.scope,
                                 info.kind, &pool);
  status = devmemPoolCreate(info.backend, info.device, info.scope, info.kind,
                            &properties, &pool);
  void *block;
  status = devmemPoolAlloc(pool, 64, 16, stream, &block);
  status = devmemPoolFree(pool, block, stream);
  DevmemPoolStats stats = {.structSize = sizeof stats};
  uint64_t value;
  status = devmemPoolGetStats(pool, &stats);
  status = devmemPoolGetStat(pool, DEVMEM_STAT_PEAK_USED, &value);
  status = devmemPoolResetPeaks(pool);
  status = devmemPoolTrimTo(pool, 0);
  status = devmemTrimAll();
  status = devmemPoolDestroy(pool);
  const DevmemFailure *failure = devmemGetLastFailure();
  const char *texts[] = {devmemGetLastError(), failure->limitName,
                         failure->message};
  return failure->status + failure->device + failure->vendorError +
         failure->bytes + failure->limitValue + stats.usedBytes +
         stats.reservedBytes + stats.peakReservedBytes + stats.peakUsedBytes +
         stats.largestFreeBytes + stats.allocations + stats.frees +
         stats.vendorAllocations + stats.vendorFrees;
}

DevmemStatus countDevices(void *context, int32_t *count);
DevmemStatus allocate(void *state, size_t bytes, void **pointer);
DevmemStatus onRange(void *state, void *pointer, size_t bytes);
DevmemStatus zero(void *state, void *pointer, size_t bytes, void *stream);
DevmemStatus createEvent(void *state, void **event);
DevmemStatus recordEvent(void *state, void *event, void *stream);
DevmemStatus queryEvent(void *state, void *event, int32_t *finished);
DevmemStatus onEvent(void *state, void *event);

DevmemStatus openDevice(void *context, int32_t device, DevmemScope scope,
                        DevmemMemoryInfo *info) {
  *info = (DevmemMemoryInfo){.state = context,
                             .device = device,
                             .hasStreams = 1,
                             .alignment = 256,
                             .pageBytes = 4096,
                             .totalBytes = 4096};
  return devmemBackendFail(DEVMEM_ERROR_VENDOR, 7, "message");
}

DevmemStatus describeStream(void *state, void *stream, DevmemStreamInfo *info) {
  *info = (DevmemStreamInfo){.id = 1, .capturing = 0};
  return DEVMEM_SUCCESS;
}

DevmemStatus useBackends(DevmemBackend *backend) {
  DevmemBackendTable table = {
      sizeof table, "name",     NULL,    countDevices,   openDevice,
      allocate,     onRange,    zero,    describeStream, createEvent,
      recordEvent,  queryEvent, onEvent, onEvent,        allocate,
      onRange,      onRange,    onRange};
  return devmemRegisterBackend(&table, backend);
}

int32_t useSanitizer(uint64_t address, void *allocated) {
  DevmemFailureHook hook = devmemOnFailure;
  devmemSanitizerBegin(hook, "here", address, 64, 8, 8, DEVMEM_BACKEND_HOST, 0,
                       DEVMEM_SCOPE_HOST, 1);
  devmemSanitizerAccess(hook, "here", address, 0, 4);
  devmemSanitizerIndex(hook, "here", address, 0, 1, 2);
  devmemSanitizerEnd(hook, "here", address);
  devmemSanitizerHandOut(hook, "here", address);
  devmemSanitizerForget(hook, "here", address, 64);
  devmemSanitizerReset();
  return devmemSanitizerHold(address, allocated, DEVMEM_BACKEND_HOST, 0,
                             DEVMEM_SCOPE_HOST, DEVMEM_SOURCE_VENDOR);
}

void useMgpu(void **parameters, void *descriptor) {
  DevmemMgpuFailureHandler handler = devmemOnFailure;
  devmemMgpuSetFailureHandler(handler);
  mgpuSetDefaultDevice(0);
  void *stream = mgpuStreamCreate(), *event = mgpuEventCreate();
  void *function = mgpuModuleGetFunction(mgpuModuleLoad("image", 5), "kernel");
  mgpuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, parameters, NULL, 1);
  mgpuLaunchClusterKernel(function, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, stream,
                          parameters, NULL);
  mgpuModuleUnload(mgpuModuleLoadJIT("ptx", 2));
  void *block = mgpuMemAlloc(64, stream, 0);
  mgpuMemcpy(block, descriptor, 64, stream);
  mgpuMemset16(block, 1, 32, stream);
  mgpuMemset32(block, 1, 16, stream);
  mgpuMemFree(block, stream);
  mgpuMemHostRegisterMemRef(1, descriptor, 4);
  mgpuMemHostUnregisterMemRef(1, descriptor, 4);
  mgpuEventRecord(event, stream);
  mgpuStreamWaitEvent(stream, event);
  mgpuEventSynchronize(event);
  mgpuEventDestroy(event);
  mgpuStreamSynchronize(stream);
  mgpuStreamDestroy(stream);
}

void onText(const char *text, size_t length, void *userData);

size_t useJit(const DLTensor *tensor) {
  DevmemJitOptions *options = devmemJitOptionsCreate();
  devmemJitOptionsSetTarget(options, "openmp");
  devmemJitOptionsSetOptLevel(options, 2);
  devmemJitOptionsSetArgumentScope(options, "device");
  devmemJitOptionsAddPipelineOption(options, "pool", "none");
  devmemJitOptionsAddSharedLibrary(options, "library.so");
  DevmemJitModule *module;
  DevmemJitStatus status = devmemJitCompile("", 0, "name", options, &module);
  status = devmemJitLower("", 0, "name", options, DEVMEM_JIT_STAGE_LLVM, onText,
                          NULL);
  status = devmemJitModuleWriteObjects(module, "folder", onText, NULL);
  devmemJitOptionsDestroy(options);
  const DevmemJitFunction *function = devmemJitModuleGetFunction(
      module, devmemJitModuleGetNumFunctions(module) - 1);
  DevmemJitFunctionInfo info = devmemJitFunctionGetInfo(function);
  function = devmemJitModuleLookup(module, info.name);
  DevmemJitParameter parameter = devmemJitFunctionGetArgument(function, 0);
  parameter = devmemJitFunctionGetResult(function, 0);
  DevmemValue result,
      arguments[] = {{.kind = DEVMEM_VALUE_TENSOR,
                      .flags = DEVMEM_VALUE_READ_ONLY,
                      .tensor = tensor},
                     {.kind = DEVMEM_VALUE_INTEGER, .integer = -1},
                     {.kind = DEVMEM_VALUE_UNSIGNED, .natural = 1},
                     {.kind = DEVMEM_VALUE_FLOAT, .real = 0.5},
                     {.kind = DEVMEM_VALUE_POINTER, .pointer = info.address}};
  status = devmemJitCall(function, arguments, info.numArguments, &result, NULL);
  DLManagedTensor *owned = result.result;
  const char *texts[] = {devmemJitGetLastMessage(), info.problem,
                         parameter.name, parameter.type};
  devmemJitModuleDestroy(module);
  return (status == DEVMEM_JIT_SUCCESS) + info.numResults + parameter.kind +
         parameter.isWritten + result.viewOf;
}

bool useDialect(MlirContext context, MlirStringRef name) {
  MlirDialectHandle handle = mlirGetDialectHandle__devmem__();
  MlirAttribute attribute = mlirDevmemPoolKindAttrGet(context, name);
  attribute = mlirDevmemPoolStatAttrGet(context, name);
  attribute = mlirDevmemScopeAttrGet(context, DEVMEM_SCOPE_HOST);
  MlirType pool = mlirDevmemPoolTypeGet(
      context, mlirDevmemScopeAttrGetValue(attribute), true);
  MlirType storage =
      mlirDevmemStorageTypeGet(context, mlirDevmemPoolTypeGetScope(pool));
  DevmemScope scope = mlirDevmemStorageTypeGetScope(storage);
  MlirTypeID ids[] = {
      mlirDevmemScopeAttrGetTypeID(), mlirDevmemPoolTypeGetTypeID(),
      mlirDevmemStorageTypeGetTypeID(), mlirDevmemStreamTypeGetTypeID()};
  return mlirAttributeIsADevmemScope(attribute) &&
         mlirTypeIsADevmemPool(pool) && mlirDevmemPoolTypeIsNative(pool) &&
         mlirTypeIsADevmemStorage(storage) &&
         mlirTypeIsADevmemStream(mlirDevmemStreamTypeGet(context));
}

void usePasses(void) {
  mlirRegisterDevmemPasses();
  MlirPass passes[] = {mlirCreateDevmemTransformsCheckPass(),
                       mlirCreateDevmemTransformsSplitLifetimesPass(),
                       mlirCreateDevmemTransformsElideCopiesPass(),
                       mlirCreateDevmemTransformsReorderPass(),
                       mlirCreateDevmemTransformsResultsToArgumentsPass(),
                       mlirCreateDevmemTransformsImportPass(),
                       mlirCreateDevmemTransformsPlanPass(),
                       mlirCreateDevmemTransformsPlacePass(),
                       mlirCreateDevmemTransformsSanitizePass(),
                       mlirCreateDevmemTransformsQuarantinePass(),
                       mlirCreateDevmemTransformsSeparateViewsPass(),
                       mlirCreateDevmemConversionConvertDevmemToCuda(),
                       mlirCreateDevmemConversionConvertDevmemToMemRef(),
                       mlirCreateDevmemConversionConvertDevmemToOpenMP()};
}
