//===- Devices.cpp - Devices as DLPack names them -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Jit/Devices.h"

#include "CudaDriver.h"
#include "devmem/Jit/CudaHooks.h"

using namespace devmem;

/// Runs `body` in the context of `stream`. A default stream, which has none of
/// its own, gets the primary context of `device`.
template <typename Body>
static std::optional<std::string> callIn(int device, cuda::Stream stream,
                                         const char *call, Body body) {
  std::string error;
  const cuda::Driver *driver = cuda::getDriver(error);
  cuda::Context context =
      driver ? driver->getPrimaryContext(device, error) : nullptr;
  if (!context)
    return error;
  if (reinterpret_cast<uintptr_t>(stream) > cuda::perThreadStreamHandle)
    if (cuda::Status status = driver->streamGetCtx(stream, &context);
        status != cuda::Status::Success)
      return driver->describeFailure("cuStreamGetCtx", status);
  cuda::ContextScope scope(*driver, context);
  if (scope.getStatus() != cuda::Status::Success)
    return driver->describeFailure("cuCtxPushCurrent_v2", scope.getStatus());
  if (cuda::Status status = body(*driver); status != cuda::Status::Success)
    return driver->describeFailure(call, status);
  return std::nullopt;
}

std::optional<std::string> jit::synchronizeStream(int device, void *stream) {
  auto *handle = static_cast<cuda::Stream>(stream);
  return callIn(device, handle, "cuStreamSynchronize",
                [&](const cuda::Driver &driver) {
                  return driver.streamSynchronize(handle);
                });
}

std::optional<std::string> jit::copyAndWait(int device, void *target,
                                            const void *source, size_t bytes) {
  if (!bytes)
    return std::nullopt;
  auto error = callIn(device, /*stream=*/nullptr, "cuMemcpyAsync",
                      [&](const cuda::Driver &driver) {
                        return driver.memcpyAnyAsync(cuda::DevicePtr(target),
                                                     cuda::DevicePtr(source),
                                                     bytes, nullptr);
                      });
  return error ? error : synchronizeStream(device, /*stream=*/nullptr);
}

std::optional<int> jit::getComputeCapability(int ordinal) {
  using cuda::DeviceAttribute;
  constexpr cuda::Status success = cuda::Status::Success;
  std::string error;
  const cuda::Driver *driver = cuda::getDriver(error);
  cuda::Device device;
  int major, minor;
  if (!driver || driver->deviceGet(&device, ordinal) != success ||
      driver->deviceGetAttribute(
          &major, DeviceAttribute::ComputeCapabilityMajor, device) != success ||
      driver->deviceGetAttribute(
          &minor, DeviceAttribute::ComputeCapabilityMinor, device) != success)
    return std::nullopt;
  return 10 * major + minor;
}

void jit::waitForUsers(DLDevice device) {
  // Any device may use managed and pinned memory.
  if (device.device_type != kDLCUDA)
    return waitForCudaDevices();
  callIn(device.device_id, /*stream=*/nullptr, "cuCtxSynchronize",
         [](const cuda::Driver &driver) { return driver.ctxSynchronize(); });
}
