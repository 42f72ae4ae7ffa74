//===- Allocator.cpp - Allocations, frees, and who makes them -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Analysis/Allocator.h"

#include "Interfaces/Queries.h"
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

static bool isKnownHeap(Provider provider) {
  return llvm::is_contained({Provider::MemRef, Provider::Gpu, Provider::Devmem},
                            provider);
}

bool mlir::devmem::isAllocation(Operation *op) {
  return isKnownHeap(getAllocatingProvider(op));
}

Value mlir::devmem::getFreedBuffer(Operation *op) {
  BufferOpInterface answers(op);
  OpOperand *freed = answers.getFreedOperand();
  return freed && isKnownHeap(answers.getMemoryProvider()) ? freed->get()
                                                           : Value();
}

Allocator Allocator::of(Operation *op) {
  Provider provider = BufferOpInterface(op).getMemoryProvider();
  return TypeSwitch<Operation *, Allocator>(op)
      .Case<AllocOp, DeallocOp>([](auto op) {
        std::optional<int64_t> device =
            op.getScope() == Scope::Host ? -1
                                         : getConstantIntValue(op.getDevice());
        if (!device || op.getPool() || op.getStream())
          return Allocator{Mixed};
        return Allocator{Devmem, op.getScope(), static_cast<int32_t>(*device)};
      })
      .Default(Allocator{provider == Provider::MemRef ? MemRef
                         : provider == Provider::Gpu  ? Gpu
                                                      : Mixed});
}

void Allocator::join(const Allocator &other) {
  if (kind == None)
    *this = other;
  else if (other.kind != None && !(*this == other))
    *this = {Mixed};
}
