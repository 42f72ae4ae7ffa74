//===- Adapter.cpp - Calls from TVM FFI into an exported module -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This is linked into each exported library, and finds TVM FFI's own functions
// in the process that loads it.
//
//===----------------------------------------------------------------------===//

#include "devmem/Jit/CudaHooks.h"
#include "devmem/Jit/Export.h"
#include "devmem/Jit/Function.h"

#include <tvm/ffi/c_api.h>
#include <tvm/ffi/extra/c_env_api.h>

#include <algorithm>
#include <mutex>

using namespace devmem::jit;

static int raise(const CallError &error) {
  const char *kind = error.kind == ErrorKind::Type          ? "TypeError"
                     : error.kind == ErrorKind::Value       ? "ValueError"
                     : error.kind == ErrorKind::OutOfMemory ? "MemoryError"
                                                            : "RuntimeError";
  TVMFFIErrorSetRaisedFromCStr(kind, error.message.c_str());
  return -1;
}

static ModuleTraits getTraits(const ExportedFunction &exported) {
  bool usesCuda = Signature::deserialize(exported.signature).usesCuda;
  return {exported.usesThreads, exported.keepsMemory,
          usesCuda ? waitForCudaDevices : nullptr};
}

namespace {
/// Runs the module's constructors before its first call, and its destructors at
/// exit.
struct Lifetime {
  explicit Lifetime(const ExportedFunction &any)
      : any(any), error(Frame(getTraits(any), nullptr).run(any.init, nullptr)) {
  }
  ~Lifetime() {
    if (!error)
      Frame(getTraits(any), nullptr).run(any.fini, nullptr);
  }

  const ExportedFunction &any;
  std::optional<CallError> error;
};

/// A result, and the argument that it is a view of, if any.
struct Result {
  DLManagedTensorVersioned versioned;
  DLManagedTensor *tensor;
  TVMFFIObjectHandle base;
};
} // namespace

static const Function &getFunction(ExportedFunction &exported) {
  void *function = __atomic_load_n(&exported.cache, __ATOMIC_ACQUIRE);
  if (!function) {
    static std::mutex mutex;
    std::lock_guard lock(mutex);
    if (!(function = exported.cache)) {
      function = new Function(Signature::deserialize(exported.signature),
                              exported.entry, getTraits(exported), nullptr);
      __atomic_store_n(&exported.cache, function, __ATOMIC_RELEASE);
    }
  }
  return *static_cast<const Function *>(function);
}

/// A type that has no counterpart gets no known kind, which the call reports.
static DevmemValue toValue(const TVMFFIAny &any) {
  DevmemValue value = {-1, 0, -1, {any.v_int64}};
  switch (any.type_index) {
  case kTVMFFIInt:
    value.kind = DEVMEM_VALUE_INTEGER;
    break;
  case kTVMFFIBool:
    value.kind = DEVMEM_VALUE_BOOL;
    break;
  case kTVMFFIFloat:
    value.kind = DEVMEM_VALUE_FLOAT;
    break;
  case kTVMFFINone:
  case kTVMFFIOpaquePtr:
    value.kind = DEVMEM_VALUE_POINTER;
    break;
  case kTVMFFITensor:
    value.tensor = TVMFFITensorGetDLTensorPtr(any.v_obj);
    [[fallthrough]];
  case kTVMFFIDLTensorPtr:
    value.kind = DEVMEM_VALUE_TENSOR;
    break;
  default:
    break;
  }
  return value;
}

static void deleteResult(DLManagedTensorVersioned *versioned) {
  std::unique_ptr<Result> result(static_cast<Result *>(versioned->manager_ctx));
  result->tensor->deleter(result->tensor);
  if (result->base)
    TVMFFIObjectDecRef(result->base);
}

static int toAny(const DevmemValue &value, const TVMFFIAny *arguments,
                 TVMFFIAny &any) {
  any = {};
  if (value.kind != DEVMEM_VALUE_TENSOR) {
    any.type_index = value.kind == DEVMEM_VALUE_BOOL      ? kTVMFFIBool
                     : value.kind == DEVMEM_VALUE_FLOAT   ? kTVMFFIFloat
                     : value.kind == DEVMEM_VALUE_POINTER ? kTVMFFIOpaquePtr
                                                          : kTVMFFIInt;
    any.v_int64 = value.integer;
    return 0;
  }
  if ((value.flags & DEVMEM_VALUE_DONATED) &&
      arguments[value.viewOf].type_index == kTVMFFITensor) {
    value.result->deleter(value.result);
    any = arguments[value.viewOf];
    return TVMFFIObjectIncRef(any.v_obj);
  }
  auto *result = new Result{{}, value.result, nullptr};
  result->versioned = {
      {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
      result,
      deleteResult,
      value.flags & DEVMEM_VALUE_READ_ONLY ? DLPACK_FLAG_BITMASK_READ_ONLY : 0,
      value.result->dl_tensor};
  // A bare DLTensor has no owner but the caller.
  if (value.viewOf >= 0 && arguments[value.viewOf].type_index == kTVMFFITensor)
    TVMFFIObjectIncRef(result->base = arguments[value.viewOf].v_obj);
  if (TVMFFITensorFromDLPackVersioned(&result->versioned, 0, 0, &any.v_ptr)) {
    deleteResult(&result->versioned);
    return -1;
  }
  any.type_index = kTVMFFITensor;
  return 0;
}

/// Returns several results as one array.
static int toArray(const DevmemValue *values, size_t count,
                   const TVMFFIAny *arguments, TVMFFIAny &result) {
  std::vector<TVMFFIAny> items(count);
  int status = 0;
  for (size_t i = 0; i < count; ++i)
    status |= toAny(values[i], arguments, items[i]);
  std::string_view name = "ffi.Array";
  TVMFFIByteArray nameBytes = {name.data(), name.size()};
  TVMFFIObjectHandle makeArray = nullptr;
  if (!status)
    status = TVMFFIFunctionGetGlobal(&nameBytes, &makeArray);
  if (!status)
    status = TVMFFIFunctionCall(makeArray, items.data(),
                                static_cast<int32_t>(count), &result);
  TVMFFIObjectDecRef(makeArray);
  for (const TVMFFIAny &item : items)
    if (item.type_index == kTVMFFITensor)
      TVMFFIObjectDecRef(item.v_obj);
  return status;
}

static int call(ExportedFunction &exported, const TVMFFIAny *arguments,
                size_t count, TVMFFIAny &result) {
  static const Lifetime lifetime(exported);
  if (lifetime.error)
    return raise(*lifetime.error);
  const Function &function = getFunction(exported);
  size_t numResults = function.getSignature().results.size();

  DevmemValue few[16];
  std::vector<DevmemValue> many(
      count + numResults > std::size(few) ? count + numResults : 0);
  DevmemValue *values = many.empty() ? few : many.data();
  std::transform(arguments, arguments + count, values, toValue);
  std::optional<int> device = findCudaDevice(values, count);
  void *stream = device || function.getSignature().usesCuda
                     ? TVMFFIEnvGetStream(kDLCUDA, device.value_or(0))
                     : nullptr;
  if (std::optional<CallError> error =
          function.call(values, count, values + count, stream))
    return raise(*error);
  if (numResults > 1)
    return toArray(values + count, numResults, arguments, result);
  return numResults ? toAny(values[count], arguments, result) : 0;
}

extern "C" int devmemTvmFfiCall(ExportedFunction *exported,
                                const TVMFFIAny *arguments, int32_t count,
                                TVMFFIAny *result) {
  try {
    return call(*exported, arguments, count, *result);
  } catch (const std::bad_alloc &) {
    TVMFFIErrorSetRaisedFromCStr("MemoryError", "out of host memory");
    return -1;
  }
}
