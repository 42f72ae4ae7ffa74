//===- Digits.h - Strides through reshapes ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_SHRINK_DIGITS_H
#define DEVMEM_LIB_TRANSFORMS_SHRINK_DIGITS_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

namespace mlir::devmem {

/// The index of an element in a contiguous buffer is a number, of which each
/// extent is one digit's base. A reshape only groups the digits anew.
struct Digit {
  static constexpr int64_t kBroadcast = -1;

  int64_t extent;
  /// The dimension of another memref that it runs along, and by how many of
  /// that one's elements.
  int64_t along = kBroadcast;
  int64_t step = 1;
};
/// The most significant first. None has the extent 1.
using Digits = SmallVector<Digit, 2>;

/// The digit's distance in a memref of `strides`, which may be dynamic.
int64_t getStride(Digit digit, ArrayRef<int64_t> strides);

/// The digits of each dimension of `shape`, with as few as `strides` allow.
/// None if a dimension has a part of a digit that is no digit itself.
std::optional<SmallVector<Digits>>
groupDigits(Digits digits, ArrayRef<int64_t> shape, ArrayRef<int64_t> strides);

/// What `view` is a ranked reshape of, or else itself.
Value getUnshaped(Value view);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_TRANSFORMS_SHRINK_DIGITS_H
