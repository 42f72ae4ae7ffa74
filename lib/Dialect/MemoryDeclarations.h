//===- MemoryDeclarations.h - The devmem.memories attribute -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_DIALECT_MEMORYDECLARATIONS_H
#define DEVMEM_LIB_DIALECT_MEMORYDECLARATIONS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Diagnostics.h"

namespace mlir::devmem {

inline constexpr StringLiteral kMemoriesAttrName = "devmem.memories";
/// Stands for the default memory space of any device.
inline constexpr StringLiteral kDeviceSpaceName = "device";

/// Where a global lies. They outlast devmem's conversions, and so are not
/// attributes of its dialect.
inline constexpr StringLiteral kSectionAttrName = "memory.section";
inline constexpr StringLiteral kAddressAttrName = "memory.address";

/// What the user has said of one memory space.
struct DeclaredMemory {
  /// As in a memref type, so null for space 0; or the text "device".
  Attribute space;
  std::optional<int64_t> capacity;
  /// 0 if there is none.
  uint64_t alignment = 0;
  std::optional<uint64_t> base;
  StringAttr section;
  /// Its place in the attribute.
  unsigned index = 0;

  /// Whether it is a numbered space, other than 0, with a capacity.
  bool isScratchpad() const {
    return capacity && isa_and_present<IntegerAttr>(space);
  }
  bool isDevice() const { return isa_and_present<StringAttr>(space); }
};

/// Reads an integer, or a text such as "1MiB".
std::optional<int64_t> readBytes(Attribute value);

/// Whether a memref in space `a` is where one in `b` is. The types of integers
/// do not matter.
bool isSameSpace(Attribute a, Attribute b);

/// Reads the value of a `devmem.memories` attribute, which may be null.
FailureOr<SmallVector<DeclaredMemory, 2>>
readMemories(Attribute value, function_ref<InFlightDiagnostic()> emitError);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_DIALECT_MEMORYDECLARATIONS_H
