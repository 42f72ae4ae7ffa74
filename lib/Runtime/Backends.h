//===- Backends.h - The built-in back ends ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_BACKENDS_H
#define DEVMEM_LIB_RUNTIME_BACKENDS_H

#include "devmem/Runtime/Backend.h"

namespace devmem {

DevmemBackendTable getHostBackend();
DevmemBackendTable getOpenMPBackend();
DevmemBackendTable getCudaBackend();

/// Values of DevmemStreamInfo::id that no driver gives: for CUDA's default
/// stream, which is never destroyed or captured, and for any streams at all.
constexpr uint64_t defaultStreamId = ~uint64_t(1), anyStreamId = ~uint64_t(0);

/// Waits for all work that may use some CUDA memory.
DevmemStatus waitForCudaUsers(void *state);

/// Notes that `device` is not among a back end's `count`.
DevmemStatus failNoSuchDevice(int32_t device, int32_t count);

// The host back end's entries, which others use for host memory.
DevmemStatus allocateOnHost(void *state, size_t bytes, void **pointer);
DevmemStatus deallocateOnHost(void *state, void *pointer, size_t bytes);
DevmemStatus zeroOnHost(void *state, void *pointer, size_t bytes, void *stream);

/// Frees what lowered code got from omp_target_alloc on the host.
DevmemStatus freeOnOpenMPHost(void *pointer);

// For the sanitizer. Each has finished when it returns, and takes the state of
// memory that is not the host's.
DevmemStatus fillOnOpenMP(void *state, void *pointer, uint8_t value,
                          size_t bytes);
DevmemStatus fillOnCuda(void *state, void *pointer, uint8_t value,
                        size_t bytes);
DevmemStatus readFromOpenMP(void *state, void *to, const void *from,
                            size_t bytes);
DevmemStatus readFromCuda(void *state, void *to, const void *from,
                          size_t bytes);

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_BACKENDS_H
