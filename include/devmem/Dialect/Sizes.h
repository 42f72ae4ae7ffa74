//===- Sizes.h - Sizes of elements and buffers ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_DIALECT_SIZES_H
#define DEVMEM_DIALECT_SIZES_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

#include <cstdint>
#include <optional>
#include <string>

namespace mlir::devmem {

/// The largest alignment that an op may ask for, which is LLVM's.
constexpr int64_t kMaxAlignment = int64_t(1) << 32;

/// The least alignment of what `devmem.storage.alloc` gives.
constexpr int64_t kStorageAlignment = 64;

/// What one element of an array takes, in bytes.
struct ElementLayout {
  /// A multiple of `alignment`.
  int64_t size;
  int64_t alignment;
};

/// Gives a size and an alignment that are never below those that LLVM uses for
/// the lowered type, even where `layout` does not describe the target. None if
/// the type has no size that is known at compile time.
std::optional<ElementLayout> getElementLayout(Type type,
                                              const DataLayout &layout);

/// As getElementLayout at `op`, for a type that its verifier found to be sized.
ElementLayout getVerifiedLayout(Operation *op, Type type);

/// Gives the bytes of a contiguous buffer of this shape. None if the shape is
/// dynamic, the element has no size or the product passes 2^63 - 1.
std::optional<int64_t> getStaticByteSize(MemRefType type,
                                         const DataLayout &layout);

/// Gives the largest size, extent or offset on a target: the largest positive
/// `index`, which is 2^31 - 1 if that has 32 bits. Never above 2^63 - 1.
int64_t getMaxSize(const DataLayout &layout, MLIRContext *context);
int64_t getMaxSize(Operation *op);

/// Gives the message for a size above `maxSize`, a result of getMaxSize.
std::string describeOverflow(int64_t maxSize);

/// Multiplies sizes. None if one is negative or the product passes 2^63 - 1; a
/// zero makes the product zero however large the others are.
std::optional<int64_t> multiplySizes(ArrayRef<int64_t> factors);

/// Reads a constant size or device as the lowering does: signed unless its type
/// is unsigned or i1, and saturated to 64 bits. None if it is not a constant.
std::optional<int64_t> getSaturatedConstant(Value value);

} // namespace mlir::devmem

#endif // DEVMEM_DIALECT_SIZES_H
