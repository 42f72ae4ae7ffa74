//===- CudaHooks.h - Hooks for CUDA's calls ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_JIT_CUDAHOOKS_H
#define DEVMEM_JIT_CUDAHOOKS_H

#include "devmem/Jit/Hooks.h"

namespace devmem::jit {

/// The hooks for the driver and for libdevmem_mgpu.
std::vector<Hook> getCudaHooks();

/// Waits for all work on the devices that this process uses.
void waitForCudaDevices();

} // namespace devmem::jit

#endif // DEVMEM_JIT_CUDAHOOKS_H
