//===- Trace.h - Recording allocations to a file ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// If DEVMEM_TRACE names a file, every pool's allocations and frees are written
// to it. docs/runtime.md gives the format.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RUNTIME_TRACE_H
#define DEVMEM_LIB_RUNTIME_TRACE_H

#include "Support.h"
#include "devmem/Runtime/Runtime.h"

namespace devmem::trace {

/// Opens the file, if one is named. Calls must not overlap.
DevmemStatus start();

bool isOn();

/// Gives a new pool its number in the trace, or 0 if there is none.
uint64_t addPool();

void addAllocation(uint64_t pool, Address address, size_t bytes,
                   size_t alignment, uint64_t stream);
void addFree(uint64_t pool, Address address, uint64_t stream);

/// A child process must not write into its parent's trace.
void stopInChild();

} // namespace devmem::trace

#endif // DEVMEM_LIB_RUNTIME_TRACE_H
