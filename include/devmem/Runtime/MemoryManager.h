//===- MemoryManager.h - C++ API: allocators --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A thin layer over the C API, all in headers, so that the library has no C++
// ABI. Failures throw devmem::Error.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_RUNTIME_MEMORYMANAGER_H
#define DEVMEM_RUNTIME_MEMORYMANAGER_H

#include "devmem/Runtime/Tensor.h"

namespace devmem {

struct Device {
  DevmemBackend backend = DEVMEM_BACKEND_HOST;
  int32_t id = DEVMEM_HOST_DEVICE;
};

/// The default pools of one device and kind, one for each scope. Lowered
/// programs draw on the same pools. Copies are cheap, and all alike.
class Allocator {
public:
  Device getDevice() const { return device; }
  DevmemPoolKind getKind() const { return kind; }

  DevmemPool *getPool(DevmemScope scope = DEVMEM_SCOPE_DEVICE) const {
    DevmemPool *pool;
    check(devmemPoolGetDefault(device.backend, device.id, scope, kind, &pool));
    return pool;
  }

  /// The buffer is aligned for `typeHint` too, if that needs more.
  Buffer allocate(size_t bytes, size_t alignment = 0, DLDataType typeHint = {},
                  void *stream = nullptr) const {
    bool isPowerOfTwoOrZero = !(alignment & (alignment - 1));
    return Buffer::allocate(getPool(), bytes,
                            isPowerOfTwoOrZero
                                ? std::max(alignment, getAlignment(typeHint))
                                : alignment,
                            stream);
  }

  Buffer allocate(const Shape &shape, DLDataType type,
                  DevmemScope scope = DEVMEM_SCOPE_DEVICE,
                  void *stream = nullptr) const {
    return Buffer::allocate(getPool(scope), getByteSize(shape, type),
                            getAlignment(type), stream);
  }

  void free(const Buffer &buffer, void *stream = nullptr) const {
    check(devmemPoolFree(buffer.pool, buffer.data, stream));
  }

  Tensor empty(const Shape &shape, DLDataType type,
               DevmemScope scope = DEVMEM_SCOPE_DEVICE) const {
    return Storage(allocate(shape, type, scope)).view(0, shape, type);
  }

  /// Returns idle memory to the vendor. Live buffers stay valid.
  void clear() const {
    for (DevmemPool *pool : getExistingPools())
      check(devmemPoolTrimTo(pool, 0));
  }

  /// Bytes in live buffers, and bytes held from the vendor.
  uint64_t getUsedMemory() const { return sum(DEVMEM_STAT_USED); }
  uint64_t getReservedMemory() const { return sum(DEVMEM_STAT_RESERVED); }

private:
  friend class MemoryManager;
  Allocator(Device device, DevmemPoolKind kind) : device(device), kind(kind) {}

  DevmemPool *findPool(DevmemScope scope) const {
    DevmemPool *pool;
    check(devmemPoolFindDefault(device.backend, device.id, scope, kind, &pool));
    return pool;
  }

  /// The pool of host scope is every device's, so only the host counts it.
  std::vector<DevmemPool *> getExistingPools() const {
    std::vector<DevmemPool *> pools;
    for (DevmemScope scope : {DEVMEM_SCOPE_DEVICE, DEVMEM_SCOPE_MANAGED,
                              DEVMEM_SCOPE_PINNED, DEVMEM_SCOPE_HOST})
      if (DevmemPool *pool = findPool(scope);
          pool && (scope != DEVMEM_SCOPE_HOST ||
                   describe(getPool()).device == DEVMEM_HOST_DEVICE))
        pools.push_back(pool);
    return pools;
  }

  uint64_t sum(DevmemStat which) const {
    uint64_t total = 0;
    for (DevmemPool *pool : getExistingPools()) {
      uint64_t value;
      check(devmemPoolGetStat(pool, which, &value));
      total += value;
    }
    return total;
  }

  Device device;
  DevmemPoolKind kind;
};

/// The process's allocators. Their state is in the library, so all parts of a
/// program see the same ones.
class MemoryManager {
public:
  static Allocator
  getOrCreateAllocator(Device device,
                       DevmemPoolKind kind = DEVMEM_POOL_CACHING) {
    Allocator allocator(device, kind);
    allocator.getPool();
    return allocator;
  }

  /// Throws if nothing has created this allocator.
  static Allocator getAllocator(Device device,
                                DevmemPoolKind kind = DEVMEM_POOL_CACHING) {
    Allocator allocator(device, kind);
    if (!allocator.findPool(DEVMEM_SCOPE_DEVICE))
      throw Error(std::string("no ") +
                  (kind == DEVMEM_POOL_NAIVE ? "naive" : "caching") +
                  " allocator has been created for device " +
                  std::to_string(device.id));
    return allocator;
  }

  /// Returns the idle memory of every pool to its vendor.
  static void clear() { check(devmemTrimAll()); }
};

/// An uninitialised row-major tensor, from the device's caching allocator.
inline Tensor empty(const Shape &shape, DLDataType type, Device device = {},
                    DevmemScope scope = DEVMEM_SCOPE_DEVICE) {
  return MemoryManager::getOrCreateAllocator(device).empty(shape, type, scope);
}

} // namespace devmem

#endif // DEVMEM_RUNTIME_MEMORYMANAGER_H
