//===- HostBackend.cpp - Memory from malloc -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Backends.h"
#include "Failure.h"

#include <cstddef>
#include <cstdlib>
#include <cstring>

using namespace devmem;

DevmemStatus devmem::failNoSuchDevice(int32_t device, int32_t count) {
  return fail(DEVMEM_ERROR_NO_SUCH_DEVICE,
              "device " + std::to_string(device) +
                  " does not exist: the number of devices is " +
                  std::to_string(count) + ", and -1 is the host");
}

DevmemStatus devmem::allocateOnHost(void *, size_t bytes, void **pointer) {
  *pointer = std::malloc(bytes);
  return *pointer ? DEVMEM_SUCCESS
                  : fail(DEVMEM_ERROR_OUT_OF_MEMORY, "malloc returned null");
}

DevmemStatus devmem::deallocateOnHost(void *, void *pointer, size_t) {
  std::free(pointer);
  return DEVMEM_SUCCESS;
}

DevmemStatus devmem::zeroOnHost(void *, void *pointer, size_t bytes, void *) {
  std::memset(pointer, 0, bytes);
  return DEVMEM_SUCCESS;
}

DevmemBackendTable devmem::getHostBackend() {
  DevmemBackendTable table{};
  table.name = "host";
  table.countDevices = [](void *, int32_t *count) {
    *count = 0;
    return DEVMEM_SUCCESS;
  };
  table.open = [](void *, int32_t device, DevmemScope, DevmemMemoryInfo *info) {
    if (device > 0)
      return failNoSuchDevice(device, 0);
    info->device = DEVMEM_HOST_DEVICE;
    info->alignment = alignof(std::max_align_t);
    return DEVMEM_SUCCESS;
  };
  table.allocate = allocateOnHost;
  table.deallocate = deallocateOnHost;
  table.zero = zeroOnHost;
  return table;
}
