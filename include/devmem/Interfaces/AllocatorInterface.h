//===- AllocatorInterface.h - A dialect's own allocator ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_INTERFACES_ALLOCATORINTERFACE_H
#define DEVMEM_INTERFACES_ALLOCATORINTERFACE_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectInterface.h"

namespace mlir::devmem {

/// Lets a dialect's ops stand for `memref.alloc` and `memref.dealloc`, under
/// the memref pipeline's option `allocator`.
class AllocatorInterface : public DialectInterface::Base<AllocatorInterface> {
public:
  explicit AllocatorInterface(Dialect *dialect) : Base(dialect) {}

  /// Whether the dialect allocates the buffers of this memory space.
  virtual bool providesSpace(Attribute memorySpace) const { return true; }

  /// Gives a buffer of `type`. An `alignment` of 0 asks for its elements'.
  virtual Value createAllocation(OpBuilder &builder, Location loc,
                                 MemRefType type, ValueRange dynamicSizes,
                                 uint64_t alignment) const = 0;

  /// `buffer` may have another shape and element type than the allocation had.
  virtual void createFree(OpBuilder &builder, Location loc,
                          Value buffer) const = 0;
};

} // namespace mlir::devmem

MLIR_DECLARE_EXPLICIT_TYPE_ID(::mlir::devmem::AllocatorInterface)

#endif // DEVMEM_INTERFACES_ALLOCATORINTERFACE_H
