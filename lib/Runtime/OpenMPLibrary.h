//===- OpenMPLibrary.h - Finding an OpenMP runtime --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_OPENMPLIBRARY_H
#define DEVMEM_LIB_RUNTIME_OPENMPLIBRARY_H

#include "devmem/Runtime/Runtime.h"

namespace devmem {

/// The device memory routines of one library. Those of two libraries must not
/// be mixed: each numbers its devices in its own way.
struct OpenMPLibrary {
  using Allocate = void *(*)(size_t bytes, int device);
  using Free = void (*)(void *pointer, int device);
  using MapData = void (*)(void *location, int64_t device, int32_t count,
                           void **bases, void **pointers, int64_t *sizes,
                           int64_t *types, void **names, void **mappers);

  void *handle;
  int (*getNumDevices)();
  Allocate targetAlloc;
  Free targetFree;
  int (*targetMemcpy)(void *to, const void *from, size_t bytes, size_t toOffset,
                      size_t fromOffset, int toDevice, int fromDevice);

  // Null where the library lacks them.
  void (*start)(), (*startDevices)();
  int (*getInitialDevice)();
  Allocate allocShared, allocHost;
  Free freeShared, freeHost;

  /// Whether it has all of those below, as libomptarget does.
  bool canMapData;
  /// What compilers call for `enter data`, `exit data` and `update`.
  MapData beginData, endData, updateData;
  int (*isPresent)(const void *pointer, int device);
  int (*getDefaultDevice)(), (*isInParallel)();

  /// The host's number follows the devices', so it moves when a library that
  /// is loaded later adds some. libomptarget aborts on -1. The libgomp of GCC
  /// 10 and earlier, which PyTorch's wheels carry, takes only -2.
  int getHostNumber() const {
    return getInitialDevice && getInitialDevice() == -2 ? -2 : getNumDevices();
  }
};

/// Gives the library that the process already uses, or else loads one. It is
/// ready for calls on the host, and no device has been started for it.
DevmemStatus getOpenMPLibrary(const OpenMPLibrary *&library);

/// As getOpenMPLibrary, and starts its devices.
DevmemStatus startOpenMPDevices(const OpenMPLibrary *&library);

/// See devmemPreferOpenMPLibrary and devmemFindOpenMPSymbol.
void preferOpenMPLibrary(const char *path);
DevmemStatus findOpenMPSymbol(const char *name, void *&address);

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_OPENMPLIBRARY_H
