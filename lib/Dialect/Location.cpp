//===- Location.cpp - Locations as text -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Dialect/Location.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/FormatVariadic.h"

std::string mlir::devmem::formatLocation(Location loc) {
  if (auto file = loc->findInstanceOf<FileLineColRange>())
    return llvm::formatv("{0}:{1}:{2}", file.getFilename().getValue(),
                         file.getStartLine(), file.getStartColumn());
  if (auto name = loc->findInstanceOf<NameLoc>())
    return name.getName().str();
  return "<unknown location>";
}
