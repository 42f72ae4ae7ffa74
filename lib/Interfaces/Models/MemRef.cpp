//===- MemRef.cpp - The answers of memref ops -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Models.h"

#include "Interfaces/Queries.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::memref;

namespace {
struct MemRefModel : OpModel<MemRefModel> {
  BufferEffect getBufferEffect(Operation *op, OpOperand &operand) const {
    if (isa<DimOp, RankOp>(op))
      return BufferEffect::None;
    if (isa<DistinctObjectsOp>(op))
      return BufferEffect::Identify;
    // A memref that is loaded is not the one that held it.
    if (isa<LoadOp>(op) && isBuffer(operand.get()))
      return BufferEffect::Read;
    if (isa<DmaStartOp, DmaWaitOp>(op) && isBuffer(operand.get()))
      return onTransfer<DmaStartOp>(op, operand);
    if (isa<PrefetchOp>(op) && isBuffer(operand.get()))
      return BufferEffect::None;
    return isa<memref::CopyOp>(op) ? onWholeBuffer(op, operand)
                                   : defaults::getBufferEffect(op, operand);
  }

  BufferAliases getBufferAliases(Operation *op) const {
    if (isa<DistinctObjectsOp>(op)) {
      BufferAliases aliases;
      for (auto [operand, result] :
           llvm::zip(op->getOpOperands(), op->getResults()))
        aliases.push_back({&operand, result, AliasKind::Same});
      return aliases;
    }
    if (isa<AssumeAlignmentOp, CastOp, MemorySpaceCastOp>(op))
      return aliasFirst(op, AliasKind::Same);
    if (isa<CollapseShapeOp, ExpandShapeOp, ReshapeOp>(op))
      return aliasFirst(op, AliasKind::Reshaped);
    if (isa<TransposeOp>(op))
      return aliasFirst(op, AliasKind::Permuted);
    if (isa<SubViewOp>(op))
      return aliasFirst(op, AliasKind::Part);
    if (isa<ExtractStridedMetadataOp, ReinterpretCastOp>(op))
      return aliasFirst(op, AliasKind::Reinterpreted);
    if (isa<ViewOp>(op))
      return aliasFirst(op, AliasKind::Shifted);
    if (isa<ExtractAlignedPointerAsIndexOp>(op))
      return aliasFirst(op, AliasKind::Address);
    return {};
  }

  bool mayShareBytes(Operation *op, OpOperand &input, OpOperand &) const {
    return isBufferCopy(op) && input.getOperandNumber() == 0;
  }
  bool isBufferCopy(Operation *op) const { return isa<memref::CopyOp>(op); }

  /// The spaces of a transfer choose the engine that makes it.
  bool acceptsAnySpace(Operation *op, OpOperand &) const {
    return !isa<DmaStartOp, DmaWaitOp, ExtractAlignedPointerAsIndexOp,
                MemorySpaceCastOp, ReallocOp>(op);
  }

  SmallVector<AffineMap> getLoopMaps(Operation *op) const {
    if (!isBufferCopy(op) ||
        !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
      return {};
    auto map = AffineMap::getMultiDimIdentityMap(
        cast<MemRefType>(op->getOperandTypes()[0]).getRank(), op->getContext());
    return {map, map};
  }

  ElementIndex getAccessedElement(Operation *op) const {
    return TypeSwitch<Operation *, ElementIndex>(op)
        .Case<LoadOp, StoreOp, AtomicRMWOp, GenericAtomicRMWOp>(
            [](auto access) {
              return ElementIndex{&access.getMemrefMutable(),
                                  access.getIndices()};
            })
        .Case<DmaStartOp, DmaWaitOp>([](auto dma) {
          return ElementIndex{&dma.getTagMemRefMutable(), dma.getTagIndices()};
        })
        .Default(ElementIndex());
  }

  Executor getAccessExecutor(Operation *op) const {
    if (isFutureKernel(op))
      return Executor::Kernel;
    return isa<DmaStartOp>(op) ? Executor::Unknown : Executor::Here;
  }

  Provider getMemoryProvider(Operation *op) const {
    if (isa<memref::AllocOp, memref::DeallocOp>(op))
      return Provider::MemRef;
    if (isa<AllocaOp>(op))
      return Provider::Stack;
    return isa<GetGlobalOp>(op) ? Provider::Global : Provider::None;
  }

  OpOperand *getFreedOperand(Operation *op) const {
    return isa<memref::DeallocOp>(op) ? &op->getOpOperand(0) : nullptr;
  }

  DimFactors getDimFactors(Operation *op, Value result,
                           unsigned dimension) const {
    return TypeSwitch<Operation *, DimFactors>(op)
        .Case<memref::AllocOp, AllocaOp>([&](auto alloc) {
          return getDynamicSize(result, dimension, alloc.getDynamicSizes());
        })
        .Case<SubViewOp, ViewOp>([&](auto view) {
          return getDynamicSize(result, dimension, view.getSizes());
        })
        .Case([&](ExpandShapeOp expand) -> DimFactors {
          return {{expand.getMixedOutputShape()[dimension]}};
        })
        .Case([&](ReinterpretCastOp cast) -> DimFactors {
          return {{cast.getMixedSizes()[dimension]}};
        })
        .Case([&](CollapseShapeOp collapse) {
          auto groups = collapse.getReassociationIndices();
          return llvm::map_to_vector<1>(groups[dimension], [&](int64_t source) {
            return DimFactor{Value(collapse.getSrc()), source};
          });
        })
        .Default([&](Operation *) {
          return defaults::getDimFactors(op, result, dimension);
        });
  }

  WorkEnd getWorkEnd(Operation *op) const {
    return isa<DmaStartOp>(op) ? WorkEnd::AtWait : WorkEnd::Now;
  }
  SmallVector<Value, 1> getWorkSignals(Operation *op) const {
    if (isa<DmaStartOp, DmaWaitOp>(op))
      return {getAccessedElement(op).buffer->get()};
    return {};
  }
  bool waitsForWork(Operation *op) const { return isa<DmaWaitOp>(op); }

  bool synchronizesThreads(Operation *op) const {
    return isa<AtomicRMWOp, GenericAtomicRMWOp>(op);
  }
};

struct MemRefRegions : RegionModel<MemRefRegions> {
  Execution getRegionExecution(Operation *op) const {
    return isa<AllocaScopeOp>(op) ? Execution::Once : Execution::Concurrent;
  }
};
} // namespace

void mlir::devmem::addMemRefModels(DialectRegistry &registry) {
  addModels<MemRefDialect, MemRefModel, MemRefRegions>(registry);
}
