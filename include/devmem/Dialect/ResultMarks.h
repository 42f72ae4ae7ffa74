//===- ResultMarks.h - Who frees a function's result ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_DIALECT_RESULTMARKS_H
#define DEVMEM_DIALECT_RESULTMARKS_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/LogicalResult.h"

namespace mlir {
class FunctionOpInterface;
} // namespace mlir

namespace mlir::devmem {

/// On a result of a function or a call: the caller must not free it.
inline constexpr llvm::StringLiteral kBorrowedAttrName = "devmem.borrowed";

/// On a result of a function or a call: the caller frees it, unless it is a
/// view of an argument. That is the default, which this confirms.
inline constexpr llvm::StringLiteral kOwnedAttrName = "devmem.owned";

/// On an argument of a function, with the index of a result: the function may
/// overwrite the argument, and that result is the argument itself.
inline constexpr llvm::StringLiteral kDonatedToAttrName = "devmem.donated_to";

/// On an argument that `--devmem-fit` has taken to overlap no other.
/// `--devmem-place` replaces it by a check.
inline constexpr llvm::StringLiteral kDistinctAttrName = "devmem.distinct";

/// JAX's spelling of `kDonatedToAttrName`.
inline constexpr llvm::StringLiteral kAliasingOutputAttrName =
    "tf.aliasing_output";

/// Verifies the donation that `argument` states, in either spelling.
llvm::LogicalResult verifyDonation(FunctionOpInterface function,
                                   unsigned argument);

} // namespace mlir::devmem

#endif // DEVMEM_DIALECT_RESULTMARKS_H
