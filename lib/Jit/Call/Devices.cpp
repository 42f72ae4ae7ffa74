//===- Devices.cpp - Devices as DLPack names them -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Jit/Devices.h"

#include "CudaDriver.h"
#include "devmem/Jit/CudaHooks.h"

using namespace devmem;

/// Runs `wait` in the context of `stream`. A default stream, which has none of
/// its own, gets the primary context of `device`.
template <typename Wait>
static std::optional<std::string> waitOn(int device, cuda::Stream stream,
                                         const char *call, Wait wait) {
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
  if (cuda::Status status = wait(*driver); status != cuda::Status::Success)
    return driver->describeFailure(call, status);
  return std::nullopt;
}

std::optional<std::string> jit::synchronizeStream(int device, void *stream) {
  auto *handle = static_cast<cuda::Stream>(stream);
  return waitOn(device, handle, "cuStreamSynchronize",
                [&](const cuda::Driver &driver) {
                  return driver.streamSynchronize(handle);
                });
}

void jit::waitForUsers(DLDevice device) {
  // Any device may use managed and pinned memory.
  if (device.device_type != kDLCUDA)
    return waitForCudaDevices();
  waitOn(device.device_id, /*stream=*/nullptr, "cuCtxSynchronize",
         [](const cuda::Driver &driver) { return driver.ctxSynchronize(); });
}
