//===- Settings.h - Pool properties and their variables ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_SETTINGS_H
#define DEVMEM_LIB_RUNTIME_SETTINGS_H

#include "devmem/Runtime/Runtime.h"

namespace devmem {

/// A size, and the property or environment variable that set it.
struct Setting {
  uint64_t value = 0;
  /// Null if nothing set it.
  const char *name = nullptr;

  bool isExceededBy(uint64_t bytes) const { return name && bytes > value; }
};

struct Settings {
  Setting limit;
  Setting maxAllocation;
  Setting initial;
  Setting releaseThreshold;
  bool zeroFill = false;
};

/// Takes each setting from `properties`, which may be null, or else from the
/// environment.
DevmemStatus readSettings(const DevmemPoolProperties *properties,
                          Settings &settings);

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_SETTINGS_H
