//===- Queries.cpp - The names of statuses, and the devices ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Internal.h"

#include <cstdio>

namespace devmem::cuda {

static Status describe(Status status, const char **text, bool wantsName) {
  static constexpr struct {
    int code;
    const char *name, *meaning;
  } known[] = {
      {0, "CUDA_SUCCESS", "no error"},
      {1, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
      {2, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
      {3, "CUDA_ERROR_NOT_INITIALIZED", "not initialised"},
      {100, "CUDA_ERROR_NO_DEVICE", "no device found"},
      {101, "CUDA_ERROR_INVALID_DEVICE", "no such device"},
      {200, "CUDA_ERROR_INVALID_IMAGE", "bad kernel image"},
      {201, "CUDA_ERROR_INVALID_CONTEXT", "bad or no context"},
      {218, "CUDA_ERROR_INVALID_PTX", "the PTX does not compile"},
      {400, "CUDA_ERROR_INVALID_HANDLE", "bad handle"},
      {500, "CUDA_ERROR_NOT_FOUND", "no such symbol"},
      {600, "CUDA_ERROR_NOT_READY", "not ready"},
      {700, "CUDA_ERROR_ILLEGAL_ADDRESS", "illegal memory access"},
      {709, "CUDA_ERROR_CONTEXT_IS_DESTROYED", "context is destroyed"},
      {710, "CUDA_ERROR_ASSERT", "device-side assert triggered"},
      {712, "CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED", "already registered"},
      {719, "CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure"},
      {801, "CUDA_ERROR_NOT_SUPPORTED", "not supported"},
      {900, "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED", "barred in capture"},
      {901, "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED", "capture invalidated"},
      {904, "CUDA_ERROR_STREAM_CAPTURE_UNJOINED", "capture not joined"},
      {999, "CUDA_ERROR_UNKNOWN", "unknown error"}};
  if (Status absence = getAbsence(); absence != Status::Success)
    return absence;
  for (auto [code, name, meaning] : known) {
    if (code != static_cast<int>(status))
      continue;
    *text = wantsName ? name : meaning;
    return Status::Success;
  }
  *text = nullptr;
  return Status::InvalidValue;
}

Status cuGetErrorName(Status status, const char **name) {
  return describe(status, name, /*wantsName=*/true);
}

Status cuGetErrorString(Status status, const char **meaning) {
  return describe(status, meaning, /*wantsName=*/false);
}

Status enterDevice(const char *call, Device device,
                   const std::function<void()> &body) {
  return enter(call, Needs::Init, [&] {
    require(isDevice(device), Status::InvalidDevice);
    body();
  });
}

Status cuDeviceGetCount(int *count) {
  return enter(__func__, Needs::Init,
               [&] { *count = static_cast<int>(getSwitches().devices); });
}

Status cuDeviceGet(Device *device, int ordinal) {
  return enterDevice(__func__, ordinal, [&] { *device = ordinal; });
}

Status cuDeviceGetName(char *name, int length, Device device) {
  return enterDevice(__func__, device, [&] {
    std::snprintf(name, length, "Fake CUDA device %d", device);
  });
}

Status cuDeviceGetAttribute(int *value, DeviceAttribute which, Device device) {
  return enterDevice(__func__, device, [&] {
    using Attribute = DeviceAttribute;
    if (which == Attribute::MemoryPools)
      *value = !getSwitches().noPools;
    else if (which == Attribute::VirtualMemoryManagement)
      *value = !getSwitches().noVmm;
    else if (which == Attribute::ComputeCapabilityMajor)
      *value = static_cast<int>(getSwitches().chip / 10);
    else if (which == Attribute::ComputeCapabilityMinor)
      *value = static_cast<int>(getSwitches().chip % 10);
    else if (which == Attribute::UnifiedAddressing ||
             which == Attribute::ManagedMemory ||
             which == Attribute::ConcurrentManagedAccess)
      *value = 1;
    else
      throw Status::InvalidValue;
  });
}

Status cuDeviceTotalMem_v2(size_t *bytes, Device device) {
  return enterDevice(__func__, device,
                     [&] { *bytes = getSwitches().capacity; });
}

} // namespace devmem::cuda
