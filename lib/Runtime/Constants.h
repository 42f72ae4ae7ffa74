//===- Constants.h - Copies of constants that stay on a device --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_CONSTANTS_H
#define DEVMEM_LIB_RUNTIME_CONSTANTS_H

#include "Pool.h"

#include <map>
#include <memory>
#include <tuple>

namespace devmem {

/// A *pin* keeps a copy from being given up. Thread-safe, and never destroyed.
class Constants {
public:
  struct Constant {
    Pool &pool;
    size_t pins = 0;
    /// Held during the upload, so that other constants need not wait for it.
    std::mutex uploading = {};
    void *copy = nullptr;
  };
  using Pin = std::shared_ptr<Constant>;

  static Constants &get();

  DevmemStatus acquire(const void *owner, Pool &pool, const void *source,
                       size_t bytes, size_t alignment, Pin &pin);
  void unpin(const Pin &pin);

  /// Frees the copies without a pin that compete with `memory`, and says
  /// whether there were any.
  bool evictIdle(const Memory &memory);
  void freeAll(const void *owner);

private:
  /// The owner, the pool, and the source with its size and alignment.
  using Key = std::tuple<Address, Address, Address, size_t, size_t>;

  template <typename Predicate>
  bool freeIf(Predicate isDoomed);

  std::mutex mutex;
  std::map<Key, Pin> constants;
};

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_CONSTANTS_H
