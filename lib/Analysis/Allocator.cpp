//===- Allocator.cpp - Allocations, frees, and who makes them -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Analysis/Allocator.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::devmem;

bool mlir::devmem::isInferred(Operation *op) {
  if (auto alloc = dyn_cast<AllocOp>(op))
    return alloc.getInferred();
  return op->getDiscardableAttr(kInferredAttrName) != nullptr;
}

void mlir::devmem::setInferred(Operation *op, bool inferred) {
  if (auto alloc = dyn_cast<AllocOp>(op))
    alloc.setInferred(inferred);
  else if (inferred)
    op->setDiscardableAttr(kInferredAttrName, UnitAttr::get(op->getContext()));
  else
    op->removeDiscardableAttr(kInferredAttrName);
}

bool mlir::devmem::isAllocation(Operation *op) {
  return isa<AllocOp, memref::AllocOp, gpu::AllocOp>(op);
}

Value mlir::devmem::getFreedBuffer(Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case<DeallocOp, memref::DeallocOp, gpu::DeallocOp>(
          [](auto free) { return free.getMemref(); })
      .Default(Value());
}

Allocator Allocator::of(Operation *op) {
  return TypeSwitch<Operation *, Allocator>(op)
      .Case<memref::AllocOp, memref::DeallocOp>(
          [](auto) { return Allocator{MemRef}; })
      .Case<gpu::AllocOp, gpu::DeallocOp>([](auto) { return Allocator{Gpu}; })
      .Case<AllocOp, DeallocOp>([](auto op) {
        std::optional<int64_t> device =
            op.getScope() == Scope::Host ? -1
                                         : getConstantIntValue(op.getDevice());
        if (!device || op.getPool() || op.getStream())
          return Allocator{Mixed};
        return Allocator{Devmem, op.getScope(), static_cast<int32_t>(*device)};
      })
      .Default(Allocator{Mixed});
}

void Allocator::join(const Allocator &other) {
  if (kind == None)
    *this = other;
  else if (other.kind != None && !(*this == other))
    *this = {Mixed};
}
