//===- Memory.h - One scope of memory on one device -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_MEMORY_H
#define DEVMEM_LIB_RUNTIME_MEMORY_H

#include "Support.h"
#include "devmem/Runtime/Backend.h"

#include <string>

namespace devmem {

/// What one call of a back end's `allocate` gave, with the part that is
/// aligned.
struct Chunk {
  void *pointer = nullptr;
  size_t vendorBytes = 0;
  Address aligned = 0;
};

/// An opened back end: what pools draw on. It is never destroyed.
struct Memory {
  const DevmemBackendTable &table;
  DevmemBackend backend;
  DevmemScope scope;
  DevmemMemoryInfo info;

  /// The least alignment of an allocation, and the unit of its size.
  size_t getGranule() const {
    return info.device == DEVMEM_HOST_DEVICE ? 64 : 256;
  }

  /// Whether idle memory of `other` may be what this memory is short of.
  bool competesWith(const Memory &other) const;

  /// Obtains `bytes` that are aligned to the granule.
  DevmemStatus allocate(size_t bytes, Chunk &chunk) const;
  DevmemStatus deallocate(const Chunk &chunk) const {
    return table.deallocate(info.state, chunk.pointer, chunk.vendorBytes);
  }

  /// Gives, for example, "pinned memory on CUDA device 1".
  std::string describe() const;
};

std::string describeMemory(const char *backendName, int32_t device,
                           DevmemScope scope);

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_MEMORY_H
