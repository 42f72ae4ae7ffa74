//===- Npu.cpp - The ops, and their answers to devmem ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Npu.h"

#include "devmem/Interfaces/AllocatorInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace npu;

#include "NpuDialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "NpuTypes.cpp.inc"

#define GET_OP_CLASSES
#include "NpuOps.cpp.inc"

namespace {
struct NpuAllocator : devmem::AllocatorInterface {
  using AllocatorInterface::AllocatorInterface;

  Value createAllocation(OpBuilder &b, Location loc, MemRefType type,
                         ValueRange sizes, uint64_t alignment) const override {
    return AllocOp::create(b, loc, type, sizes,
                           alignment ? b.getI64IntegerAttr(alignment)
                                     : nullptr);
  }
  void createFree(OpBuilder &b, Location loc, Value buffer) const override {
    FreeOp::create(b, loc, buffer);
  }
};
} // namespace

void NpuDialect::initialize() {
  addInterfaces<NpuAllocator>();
  addTypes<TokenType>();
  addOperations<
#define GET_OP_LIST
#include "NpuOps.cpp.inc"
      >();
}

// npu.square

devmem::BufferEffect SquareOp::getBufferEffect(OpOperand &operand) {
  return &operand == &getOutputMutable() ? devmem::BufferEffect::Overwrite
                                         : devmem::BufferEffect::Read;
}

// Each element is read before it is written, and is not read again.
bool SquareOp::mayShareBytes(OpOperand &input, OpOperand &output) {
  return &input == &getInputMutable() && &output == &getOutputMutable();
}

devmem::Executor SquareOp::getAccessExecutor() {
  return devmem::Executor::Here;
}

// One loop, whose iteration i touches element i of both.
SmallVector<AffineMap> SquareOp::getLoopMaps() {
  auto each = AffineMap::getMultiDimIdentityMap(1, getContext());
  return {each, each};
}

// npu.row

MemRefType npu::getRowType(Type matrix) {
  auto type = cast<MemRefType>(matrix);
  auto layout = StridedLayoutAttr::get(type.getContext(), ShapedType::kDynamic,
                                       /*strides=*/{1});
  return MemRefType::get(type.getShape().back(), type.getElementType(), layout,
                         type.getMemorySpace());
}

devmem::BufferAliases RowOp::getBufferAliases() {
  return {{&getMatrixMutable(), getResult(), devmem::AliasKind::Part}};
}

// npu.repeat

LogicalResult RepeatOp::verify() {
  if (getBody()->getNumArguments() != 1 ||
      !getBody()->getArgument(0).getType().isIndex())
    return emitOpError("needs a body with one index argument");
  return success();
}

devmem::Execution RepeatOp::getRegionExecution() {
  return devmem::Execution::Loop;
}

// The count is positive.
bool RepeatOp::alwaysRunsRegion(Region &) { return true; }

SmallVector<devmem::LoopCounter, 1> RepeatOp::getLoopCounters() {
  Builder b(getContext());
  return {{getBody()->getArgument(0), /*lower=*/{b.getIndexAttr(0)},
           /*upper=*/{b.getIndexAttr(getCount())}, /*step=*/b.getIndexAttr(1)}};
}

// npu.dma_start and npu.dma_wait

devmem::WorkEnd DmaStartOp::getWorkEnd() { return devmem::WorkEnd::AtWait; }
SmallVector<Value, 1> DmaStartOp::getWorkSignals() { return {getToken()}; }

bool DmaWaitOp::waitsForWork() { return true; }
SmallVector<Value, 1> DmaWaitOp::getWorkSignals() { return {getToken()}; }

// npu.alloc and npu.free

devmem::Provider AllocOp::getMemoryProvider() {
  return devmem::Provider::Dialect;
}

devmem::Provider FreeOp::getMemoryProvider() {
  return devmem::Provider::Dialect;
}
OpOperand *FreeOp::getFreedOperand() { return &getBufferMutable(); }
