//===- Memory.h - Which memory a buffer is in -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_INTERFACES_MEMORY_H
#define DEVMEM_INTERFACES_MEMORY_H

#include "devmem/Dialect/Devmem.h"

namespace mlir::devmem {

/// A memory that buffers can be in. Only buffers of one memory can share an
/// arena, or count against one budget.
struct Memory {
  Scope scope = Scope::Host;
  /// -1 for the host. None if it is chosen at run time.
  std::optional<int32_t> device = -1;
  /// What chooses it then.
  Value deviceValue = {};
  Attribute space = {};

  /// Of the buffer that a `devmem.alloc`, `memref.alloc` or `gpu.alloc` makes.
  static Memory of(Operation *allocation);

  /// As other functions see it, to which all devices that are chosen at run
  /// time may be one.
  Memory exported() const { return {scope, device, {}, space}; }
  bool isHost() const { return scope == Scope::Host; }
  /// Such as "host", "host, space 1" or "managed, device 1".
  std::string str() const;

  auto getKey() const {
    return std::tuple(unsigned(scope), int64_t(device.value_or(0)), deviceValue,
                      space, unsigned(device.has_value()));
  }
  bool operator==(const Memory &other) const {
    return getKey() == other.getKey();
  }
};

/// The alignment that an allocation gets. If the `alignment` option is 0, its
/// memory sets the least.
uint64_t getAlignment(Operation *allocation, uint64_t option);

} // namespace mlir::devmem

template <>
struct llvm::DenseMapInfo<mlir::devmem::Memory> {
  using Memory = mlir::devmem::Memory;
  // Templates, since only those versions of LLVM that ask for them have them.
  template <typename ValueInfo = DenseMapInfo<mlir::Value>>
  static Memory getEmptyKey() {
    return {{}, {}, ValueInfo::getEmptyKey()};
  }
  template <typename ValueInfo = DenseMapInfo<mlir::Value>>
  static Memory getTombstoneKey() {
    return {{}, {}, ValueInfo::getTombstoneKey()};
  }
  static unsigned getHashValue(const Memory &memory) {
    return hash_value(memory.getKey());
  }
  static bool isEqual(const Memory &a, const Memory &b) { return a == b; }
};

#endif // DEVMEM_INTERFACES_MEMORY_H
