//===- OpenMPLock.h - Holds the host's OpenMP number still ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_OPENMPLOCK_H
#define DEVMEM_LIB_RUNTIME_OPENMPLOCK_H

#include "devmem/Runtime/Runtime.h"

#include <atomic>
#include <thread>

namespace devmem {

/// OpenMP numbers the host after its devices, so starting them gives the host's
/// number to a device. A call on the host shares this lock, and a start holds
/// it alone. Lowered code takes the same steps, in Helpers/OpenMP.mlir.
///
/// The sign bit is set during a start, and the other bits count the calls.
class OpenMPLock {
public:
  // NOLINTBEGIN(readability-identifier-naming): for std::shared_lock.
  void lock_shared() {
    while (word.fetch_add(1) < 0) {
      --word;
      while (word < 0)
        std::this_thread::yield();
    }
  }
  void unlock_shared() { --word; }
  // NOLINTEND(readability-identifier-naming)

  void lock() {
    while (word.fetch_or(INT32_MIN) < 0)
      std::this_thread::yield();
    while (word != INT32_MIN)
      std::this_thread::yield();
  }
  void unlock() { word &= INT32_MAX; }

  static OpenMPLock &get() {
    return reinterpret_cast<OpenMPLock &>(devmemOpenMPLock);
  }

private:
  std::atomic<int32_t> word;
};

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_OPENMPLOCK_H
