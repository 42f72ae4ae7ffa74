//===- OpenMPBackend.cpp - Memory from omp_target_alloc -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Backends.h"
#include "Failure.h"
#include "OpenMPLibrary.h"
#include "OpenMPLock.h"
#include "Support.h"

#include <algorithm>
#include <shared_mutex>
#include <vector>

using namespace devmem;

namespace {
/// Memory of a device. The host's comes from malloc and has a null state, so
/// that it needs no OpenMP runtime.
struct OpenMPMemory {
  const OpenMPLibrary &library;
  int32_t device;
  const char *allocateName;
  OpenMPLibrary::Allocate allocate;
  OpenMPLibrary::Free free;
};
} // namespace

static DevmemStatus countDevices(void *, int32_t *count) {
  const OpenMPLibrary *library;
  DEVMEM_TRY(startOpenMPDevices(library));
  *count = library->getNumDevices();
  return DEVMEM_SUCCESS;
}

static DevmemStatus openMemory(void *, int32_t device, DevmemScope scope,
                               DevmemMemoryInfo *info) {
  info->alignment = 1;
  if (device == DEVMEM_HOST_DEVICE)
    return DEVMEM_SUCCESS;
  const OpenMPLibrary *library;
  DEVMEM_TRY(startOpenMPDevices(library));
  int32_t count = library->getNumDevices();
  // OpenMP's own number for the host is the number of devices.
  if (device > count)
    return failNoSuchDevice(device, count);
  if (device == count) {
    info->device = DEVMEM_HOST_DEVICE;
    return DEVMEM_SUCCESS;
  }

  OpenMPMemory memory{*library, device, "omp_target_alloc",
                      library->targetAlloc, library->targetFree};
  if (scope != DEVMEM_SCOPE_DEVICE) {
    bool managed = scope == DEVMEM_SCOPE_MANAGED;
    memory.allocateName =
        managed ? "llvm_omp_target_alloc_shared" : "llvm_omp_target_alloc_host";
    memory.allocate = managed ? library->allocShared : library->allocHost;
    memory.free = managed ? library->freeShared : library->freeHost;
    if (!memory.allocate || !memory.free)
      return fail(DEVMEM_ERROR_UNSUPPORTED,
                  std::string("this OpenMP runtime lacks ") +
                      memory.allocateName);
  }
  info->state = new OpenMPMemory(memory);
  return DEVMEM_SUCCESS;
}

static DevmemStatus allocate(void *state, size_t bytes, void **pointer) {
  if (!state)
    return allocateOnHost(state, bytes, pointer);
  auto &memory = *static_cast<OpenMPMemory *>(state);
  *pointer = memory.allocate(bytes, memory.device);
  if (!*pointer)
    return fail(DEVMEM_ERROR_OUT_OF_MEMORY,
                std::string(memory.allocateName) + " returned null");
  return DEVMEM_SUCCESS;
}

static DevmemStatus deallocate(void *state, void *pointer, size_t bytes) {
  if (!state)
    return deallocateOnHost(state, pointer, bytes);
  auto &memory = *static_cast<OpenMPMemory *>(state);
  memory.free(pointer, memory.device);
  return DEVMEM_SUCCESS;
}

DevmemStatus devmem::freeOnOpenMPHost(void *pointer) {
#if DEVMEM_SELF_CONTAINED
  // Its JIT takes the host's memory from malloc, as OpenMP's runtimes do.
  return deallocateOnHost(nullptr, pointer, 0);
#endif
  const OpenMPLibrary *library;
  DEVMEM_TRY(getOpenMPLibrary(library));
  std::shared_lock lock(OpenMPLock::get());
  library->targetFree(pointer, library->getHostNumber());
  return DEVMEM_SUCCESS;
}

static DevmemStatus checkCopy(int error) {
  return error ? fail(DEVMEM_ERROR_VENDOR,
                      "omp_target_memcpy returned " + std::to_string(error),
                      error)
               : DEVMEM_SUCCESS;
}

DevmemStatus devmem::fillOnOpenMP(void *state, void *pointer, uint8_t value,
                                  size_t bytes) {
  auto &memory = *static_cast<OpenMPMemory *>(state);
  const OpenMPLibrary &library = memory.library;
  // omp_target_memset takes a host copy of the whole block, and does nothing,
  // without a word, if it cannot.
  std::vector<uint8_t> chunk(std::min(bytes, mebibyte), value);
  for (size_t done = 0; done < bytes; done += chunk.size())
    DEVMEM_TRY(checkCopy(library.targetMemcpy(
        pointer, chunk.data(), std::min(chunk.size(), bytes - done), done, 0,
        memory.device, library.getHostNumber())));
  return DEVMEM_SUCCESS;
}

DevmemStatus devmem::readFromOpenMP(void *state, void *to, const void *from,
                                    size_t bytes) {
  auto &memory = *static_cast<OpenMPMemory *>(state);
  return checkCopy(memory.library.targetMemcpy(
      to, from, bytes, 0, 0, memory.library.getHostNumber(), memory.device));
}

static DevmemStatus zero(void *state, void *pointer, size_t bytes, void *) {
  return state ? fillOnOpenMP(state, pointer, 0, bytes)
               : zeroOnHost(state, pointer, bytes, nullptr);
}

DevmemBackendTable devmem::getOpenMPBackend() {
  DevmemBackendTable table{};
  table.name = "OpenMP";
  table.countDevices = countDevices;
  table.open = openMemory;
  table.allocate = allocate;
  table.deallocate = deallocate;
  table.zero = zero;
  return table;
}
