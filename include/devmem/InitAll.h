//===- InitAll.h - Registration of all of devmem ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_INITALL_H
#define DEVMEM_INITALL_H

namespace mlir {
class DialectRegistry;

namespace devmem {

/// Adds the devmem dialect and its extensions, but no upstream dialect.
void registerDevmemDialects(DialectRegistry &registry);

/// Registers devmem's passes and pipelines.
void registerDevmemPasses();

} // namespace devmem
} // namespace mlir

#endif // DEVMEM_INITALL_H
