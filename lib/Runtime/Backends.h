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

/// Notes that `device` is not among a back end's `count`.
DevmemStatus failNoSuchDevice(int32_t device, int32_t count);

// The host back end's entries, which others use for host memory.
DevmemStatus allocateOnHost(void *state, size_t bytes, void **pointer);
DevmemStatus deallocateOnHost(void *state, void *pointer, size_t bytes);
DevmemStatus zeroOnHost(void *state, void *pointer, size_t bytes, void *stream);

} // namespace devmem

#endif // DEVMEM_LIB_RUNTIME_BACKENDS_H
