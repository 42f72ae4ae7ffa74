//===- Memory.cpp - One scope of memory on one device ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Memory.h"

#include "Failure.h"

using namespace devmem;

bool Memory::competesWith(const Memory &other) const {
  // Two back ends may well drive the same device, so they are not told apart.
  auto getLocation = [](const Memory &memory) {
    return memory.scope == DEVMEM_SCOPE_PINNED ? DEVMEM_HOST_DEVICE
                                               : memory.info.device;
  };
  return getLocation(*this) == getLocation(other);
}

DevmemStatus Memory::allocate(size_t bytes, Chunk &chunk) const {
  size_t granule = getGranule();
  chunk.vendorBytes =
      bytes + (info.alignment < granule ? granule - info.alignment : 0);
  chunk.pointer = nullptr;
  DEVMEM_TRY(table.allocate(info.state, chunk.vendorBytes, &chunk.pointer));
  if (!chunk.pointer)
    return fail(DEVMEM_ERROR_OUT_OF_MEMORY, "the back end returned null");
  chunk.aligned = alignUp(toAddress(chunk.pointer), granule);
  if (chunk.aligned + bytes <= toAddress(chunk.pointer) + chunk.vendorBytes)
    return DEVMEM_SUCCESS;
  deallocate(chunk);
  return fail(DEVMEM_ERROR_VENDOR, "the back end promised an alignment of " +
                                       std::to_string(info.alignment) +
                                       " but returned " +
                                       formatAddress(chunk.pointer));
}

std::string Memory::describe() const {
  return describeMemory(table.name, info.device, scope);
}

std::string devmem::describeMemory(const char *backendName, int32_t device,
                                   DevmemScope scope) {
  static const char *const scopes[] = {"device", "managed", "pinned", "host"};
  if (device == DEVMEM_HOST_DEVICE)
    return std::string("host memory (") + backendName + " back end)";
  return std::string(scopes[scope]) + " memory on " + backendName + " device " +
         std::to_string(device);
}
