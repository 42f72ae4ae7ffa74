//===- DeclaredMemory.h - What the user has said of a memory ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_INTERFACES_DECLAREDMEMORY_H
#define DEVMEM_LIB_INTERFACES_DECLAREDMEMORY_H

#include "Dialect/MemoryDeclarations.h"
#include "devmem/Interfaces/Memory.h"

namespace mlir::devmem {

/// Those of the nearest module that has any, at or around `from`.
SmallVector<DeclaredMemory, 2> getDeclaredMemories(Operation *from);

std::optional<DeclaredMemory> findDeclaredMemory(Operation *from,
                                                 const Memory &memory);

/// The size of `memory`, if the user has given one.
std::optional<int64_t> findCapacity(Operation *from, const Memory &memory);

/// Whether the host's buffers of `type` are in a scratchpad.
bool isInScratchpad(Operation *from, BaseMemRefType type);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_INTERFACES_DECLAREDMEMORY_H
