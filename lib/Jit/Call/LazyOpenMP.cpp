//===- LazyOpenMP.cpp - Host memory without an OpenMP runtime -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Jit/Hooks.h"

#include <atomic>
#include <cstdlib>
#include <cstring>

using namespace devmem::jit;

namespace {
/// Until the devices start there is only the host. OpenMP's runtimes take its
/// memory from malloc too, so they can free what was allocated before.
struct Routines {
  using Allocate = void *(*)(size_t, int);
  using Free = void (*)(void *, int);

  int (*getNumDevices)() = [] { return 0; };
  Allocate allocate = [](size_t bytes, int) { return std::malloc(bytes); };
  Free free = [](void *pointer, int) { std::free(pointer); };
  int (*copy)(void *, const void *, size_t, size_t, size_t, int,
              int) = [](void *to, const void *from, size_t bytes,
                        size_t toOffset, size_t fromOffset, int, int) {
    std::memmove(static_cast<char *>(to) + toOffset,
                 static_cast<const char *>(from) + fromOffset, bytes);
    return 0;
  };
  Allocate allocateHost = nullptr, allocateShared = nullptr;
  Free freeHost = nullptr, freeShared = nullptr;
};
} // namespace

static const Routines onHost;
static std::atomic<const Routines *> current = &onHost;

template <typename Function>
static void find(const char *name, Function &function) {
  if (void *address; !devmemFindOpenMPSymbol(name, &address) && address)
    function = reinterpret_cast<Function>(address);
}

static Routines startDevices() {
  Routines routines;
  devmemPreferOpenMPLibrary(nullptr);
  find("omp_get_num_devices", routines.getNumDevices);
  find("omp_target_alloc", routines.allocate);
  find("omp_target_free", routines.free);
  find("omp_target_memcpy", routines.copy);
  find("llvm_omp_target_alloc_host", routines.allocateHost);
  find("llvm_omp_target_alloc_shared", routines.allocateShared);
  find("llvm_omp_target_free_host", routines.freeHost);
  find("llvm_omp_target_free_shared", routines.freeShared);
  void (*start)() = [] {};
  find("__tgt_init_all_rtls", start);
  if (routines.getNumDevices() == 0)
    start();
  return routines;
}

extern "C" {
void devmemLazyStart() {}
/// Lowered code calls this under the OpenMP lock, so no call on the host is
/// under way.
void devmemLazyStartDevices() {
  static const Routines routines = startDevices();
  current = &routines;
}
int devmemLazyGetNumDevices() { return current.load()->getNumDevices(); }
void *devmemLazyAlloc(size_t bytes, int device) {
  return current.load()->allocate(bytes, device);
}
void devmemLazyFree(void *pointer, int device) {
  current.load()->free(pointer, device);
}
int devmemLazyMemcpy(void *to, const void *from, size_t bytes, size_t toOffset,
                     size_t fromOffset, int toDevice, int fromDevice) {
  return current.load()->copy(to, from, bytes, toOffset, fromOffset, toDevice,
                              fromDevice);
}
void *devmemLazyAllocHost(size_t bytes, int device) {
  Routines::Allocate allocate = current.load()->allocateHost;
  return allocate ? allocate(bytes, device) : nullptr;
}
void *devmemLazyAllocShared(size_t bytes, int device) {
  Routines::Allocate allocate = current.load()->allocateShared;
  return allocate ? allocate(bytes, device) : nullptr;
}
void devmemLazyFreeHost(void *pointer, int device) {
  if (Routines::Free free = current.load()->freeHost)
    free(pointer, device);
}
void devmemLazyFreeShared(void *pointer, int device) {
  if (Routines::Free free = current.load()->freeShared)
    free(pointer, device);
}
} // extern "C"

const std::vector<Hook> &devmem::jit::getLazyOpenMPHooks() {
  static const std::vector<Hook> hooks = {
      {"__tgt_rtl_init", DEVMEM_HOOK(devmemLazyStart)},
      {"__tgt_init_all_rtls", DEVMEM_HOOK(devmemLazyStartDevices)},
      {"omp_get_num_devices", DEVMEM_HOOK(devmemLazyGetNumDevices)},
      {"omp_target_alloc", DEVMEM_HOOK(devmemLazyAlloc)},
      {"omp_target_free", DEVMEM_HOOK(devmemLazyFree)},
      {"omp_target_memcpy", DEVMEM_HOOK(devmemLazyMemcpy)},
      {"llvm_omp_target_alloc_host", DEVMEM_HOOK(devmemLazyAllocHost)},
      {"llvm_omp_target_alloc_shared", DEVMEM_HOOK(devmemLazyAllocShared)},
      {"llvm_omp_target_free_host", DEVMEM_HOOK(devmemLazyFreeHost)},
      {"llvm_omp_target_free_shared", DEVMEM_HOOK(devmemLazyFreeShared)},
  };
  return hooks;
}
