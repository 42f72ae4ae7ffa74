//===- ResultMarks.h - Who frees a function's result ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_DIALECT_RESULTMARKS_H
#define DEVMEM_DIALECT_RESULTMARKS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::devmem {

/// On a result of a function or a call: the caller must not free it.
inline constexpr llvm::StringLiteral kBorrowedAttrName = "devmem.borrowed";

/// On a result of a function or a call: the caller frees it, unless it is a
/// view of an argument. That is the default, which this confirms.
inline constexpr llvm::StringLiteral kOwnedAttrName = "devmem.owned";

} // namespace mlir::devmem

#endif // DEVMEM_DIALECT_RESULTMARKS_H
