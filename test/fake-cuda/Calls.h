//===- Calls.h - Declares the fake driver's entry points --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_TEST_FAKE_CUDA_CALLS_H
#define DEVMEM_TEST_FAKE_CUDA_CALLS_H

#include "CudaDriver.h"

namespace devmem::cuda {

using GraphExec = struct OpaqueGraphExec *;

constexpr unsigned memAttachHost = 2;
constexpr unsigned graphAutoFreeOnLaunch = 1;

/// Versions are 1000 * major + 10 * minor.
constexpr int firstVersionWithPoolMaxSize = 12020;

// cuda.h declares the same calls with its own types.
#ifndef CUDA_VERSION
#pragma GCC visibility push(default)
#define DEVMEM_CUDA_CALL(member, symbol, parameters)                           \
  extern "C" Status symbol parameters;
#include "Calls.def"
#pragma GCC visibility pop
#endif

} // namespace devmem::cuda

#endif // DEVMEM_TEST_FAKE_CUDA_CALLS_H
