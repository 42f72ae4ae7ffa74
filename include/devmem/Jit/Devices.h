//===- Devices.h - Devices as DLPack names them -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_JIT_DEVICES_H
#define DEVMEM_JIT_DEVICES_H

#include <dlpack/dlpack.h>

#include <optional>
#include <string>

namespace devmem::jit {

inline bool isHostAccessible(DLDevice device) {
  return device.device_type == kDLCPU || device.device_type == kDLCUDAHost ||
         device.device_type == kDLCUDAManaged;
}

/// Whether work queued on a CUDA stream may use memory there.
inline bool isCuda(DLDevice device) {
  return device.device_type == kDLCUDA || device.device_type == kDLCUDAHost ||
         device.device_type == kDLCUDAManaged;
}

/// Waits for the work queued on a CUDA stream; null is the device's default
/// stream. Returns the error, if any.
std::optional<std::string> synchronizeStream(int device, void *stream);

/// Copies between any two memories of the host or of `device`, after the work
/// on its default stream, and waits. Returns the error, if any.
std::optional<std::string> copyAndWait(int device, void *target,
                                       const void *source, size_t bytes);

/// Such as 86. None if there is no such device, or no driver.
std::optional<int> getComputeCapability(int device);

/// Waits for all work that may use CUDA memory on `device`, before that is
/// freed. An error is left for the next call to report.
void waitForUsers(DLDevice device);

} // namespace devmem::jit

#endif // DEVMEM_JIT_DEVICES_H
