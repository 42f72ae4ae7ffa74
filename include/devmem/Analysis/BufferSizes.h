//===- BufferSizes.h - Buffer sizes as products of symbols ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_ANALYSIS_BUFFERSIZES_H
#define DEVMEM_ANALYSIS_BUFFERSIZES_H

#include "devmem/Analysis/BufferFlow.h"
#include "devmem/Dialect/Devmem.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

namespace mlir::devmem {

/// A constant times a product of run-time extents.
struct Monomial {
  int64_t coefficient = 1;
  /// Indices of `BufferSizes`' symbols, sorted; a square has one twice.
  SmallVector<unsigned, 2> symbols;

  bool isConstant() const { return symbols.empty(); }
  bool operator==(const Monomial &other) const {
    return coefficient == other.coefficient && symbols == other.symbols;
  }
};

/// Expresses the sizes of a function's buffers in as few run-time values as it
/// can, so that sizes can be compared, bounded, and computed early.
class BufferSizes {
public:
  explicit BufferSizes(const BufferFlow &flow);

  const DataLayout &getDataLayout() const { return layout; }

  /// The bytes that `allocation` takes; none if its elements have no size, or
  /// on overflow.
  std::optional<Monomial> getBytes(Operation *allocation);

  /// One extent of a ranked memref.
  Monomial getExtent(Value memref, unsigned dimension) {
    return resolveDimension(memref, dimension, 0);
  }

  /// The most that `bytes` can be at `op`, if that is declared or proved.
  /// `isDeclared` tells whether it rests on declarations alone.
  std::optional<int64_t> getUpperBound(const Monomial &bytes, Operation *op,
                                       bool &isDeclared);

  /// The position from which all of `bytes` can be computed.
  unsigned getReadyPosition(const Monomial &bytes);

  /// Whether `bytes` can be neither negative nor out of proportion to the
  /// memory that exists, even where the program would not have used it.
  bool isHarmless(const Monomial &bytes) const;

  /// Computes `symbol` at the builder's insertion point, which is in front of
  /// `position` and not before the symbol is ready. Ops that are needed early
  /// are copied, and recorded in `copies`.
  Value materialize(OpBuilder &builder, unsigned symbol, unsigned position,
                    IRMapping &copies) const;

private:
  /// An index value, or a dimension of a memref.
  using Symbol = std::pair<Value, int64_t>;
  static constexpr int64_t kIndexValue = -1;

  Monomial resolve(OpFoldResult extent, unsigned depth);
  Monomial resolveDimension(Value memref, unsigned dimension, unsigned depth);
  Monomial resolveCallResult(OpResult result, unsigned dimension,
                             unsigned depth);
  Monomial getSymbol(Value value, int64_t dimension);
  bool isNonNegative(const Monomial &monomial) const;
  std::optional<int64_t> proveUpperBound(unsigned symbol);
  /// What `value` was resolved to, if it is a `memref.dim` that was.
  std::optional<Monomial> lookUpExtent(Value value) const;
  unsigned getReadyPosition(Value value, unsigned depth);
  Value materialize(OpBuilder &builder, Value value, unsigned position,
                    IRMapping &copies) const;

  const ProgramOrder &order;
  const Calls &calls;
  DataLayout layout;
  SmallVector<Symbol> symbols;
  DenseMap<Symbol, unsigned> symbolIds;
  DenseMap<Value, Monomial> resolved;
  DenseMap<Symbol, Monomial> resolvedResults;
  DenseMap<unsigned, SmallVector<BoundOp, 1>> declaredBounds;
  DenseMap<unsigned, std::optional<int64_t>> provedBounds;
  DenseMap<Value, unsigned> readyPositions;
};

/// Whether `op` computes part of a size and does nothing else, so that a copy
/// of it may run earlier on the same path.
bool isSizeArithmetic(Operation *op);

} // namespace mlir::devmem

#endif // DEVMEM_ANALYSIS_BUFFERSIZES_H
