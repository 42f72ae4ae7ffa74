//===- CountingDriver.cpp - Counts the calls of a real driver -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A libcuda.so.1 that passes each call on to the library at the path in
// DEVMEM_COUNTED_DRIVER.
//
//===----------------------------------------------------------------------===//

#include "CudaDriver.h"

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>

using namespace devmem::cuda;
using GraphExec = struct OpaqueGraphExec *;

namespace {
enum Call {
#define DEVMEM_CUDA_CALL(member, symbol, parameters) member,
#include "Calls.def"
  numCalls
};

constexpr const char *names[] = {
#define DEVMEM_CUDA_CALL(member, symbol, parameters) #symbol,
#include "Calls.def"
};

std::atomic<uint64_t> counts[numCalls];

template <Call call, typename Type>
struct Forwarder;

template <Call call, typename... Parameters>
struct Forwarder<call, Status(Parameters...)> {
  static Status run(Parameters... arguments) {
    static void *driver =
        dlopen(std::getenv("DEVMEM_COUNTED_DRIVER"), RTLD_NOW);
    static auto *real =
        reinterpret_cast<Status (*)(Parameters...)>(dlsym(driver, names[call]));
    ++counts[call];
    return real ? real(arguments...) : Status::NotSupported;
  }
};
} // namespace

extern "C" {
// The list has no names for parameters, so each symbol resolves to a template.
#define DEVMEM_CUDA_CALL(member, symbol, parameters)                           \
  void *resolve##symbol() {                                                    \
    return reinterpret_cast<void *>(                                           \
        Forwarder<member, Status parameters>::run);                            \
  }                                                                            \
  [[gnu::ifunc("resolve" #symbol)]] Status symbol parameters;
#include "Calls.def"

/// The calls so far whose names contain `part`.
uint64_t countDriverCalls(const char *part) {
  uint64_t total = 0;
  for (int call = 0; call < numCalls; ++call)
    total += std::strstr(names[call], part) ? counts[call].load() : 0;
  return total;
}
}
