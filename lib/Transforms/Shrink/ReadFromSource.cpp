//===- ReadFromSource.cpp - Read a view instead of a copy -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ElideCopies.h"

#include "Transforms/Utils.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

using namespace mlir;
using namespace mlir::devmem;

/// Stands for no dimension at all.
static constexpr int64_t kNone = -1;
/// For each dimension of one memref, the one of another that it runs along.
using Dimensions = SmallVector<int64_t>;

namespace {
/// An op that sets all of `target` to elements of `source`.
struct Rearrangement {
  TypedValue<MemRefType> source;
  OpOperand *target;
  /// From the target's to the source's; none where it is broadcast.
  Dimensions dimensions;
};

/// An operand that reads the target.
struct Reader {
  OpOperand *operand;
  /// From its own to the target's; none for an added dimension of extent 1.
  Dimensions dimensions;
};
} // namespace

static Dimensions getIdentity(Value memref) {
  return llvm::to_vector(
      llvm::seq(cast<MemRefType>(memref.getType()).getRank()));
}

OpOperand *mlir::devmem::getCopiedInput(Operation *op) {
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  if (!linalgOp || linalgOp.getNumDpsInputs() != 1 ||
      linalgOp.getNumDpsInits() != 1 || !takesAnyStrides(op))
    return nullptr;
  OpOperand *input = linalgOp.getDpsInputOperand(0);
  bool copies = isa<MemRefType>(input->get().getType()) &&
                linalgOp.getBlock()->getTerminator()->getOperand(0) ==
                    linalgOp.getMatchingBlockArgument(input) &&
                isOverwritten(*linalgOp.getDpsInitOperand(0)) &&
                llvm::all_of(*linalgOp.getBlock(), [](Operation &inner) {
                  return isMemoryEffectFree(&inner);
                });
  return copies ? input : nullptr;
}

static std::optional<Rearrangement> matchRearrangement(Operation *op) {
  if (auto copy = dyn_cast<memref::CopyOp>(op)) {
    auto source = dyn_cast<TypedValue<MemRefType>>(Value(copy.getSource()));
    if (!source || !isAlignedForElements(source))
      return std::nullopt;
    return Rearrangement{source, &copy.getTargetMutable(), getIdentity(source)};
  }
  OpOperand *input = getCopiedInput(op);
  if (!input)
    return std::nullopt;
  auto linalgOp = cast<linalg::LinalgOp>(op);
  OpOperand *target = linalgOp.getDpsInitOperand(0);
  AffineMap from = linalgOp.getMatchingIndexingMap(input);
  if (!from.isProjectedPermutation(/*allowZeroInResults=*/true))
    return std::nullopt;
  Rearrangement result{cast<TypedValue<MemRefType>>(input->get()), target, {}};
  for (AffineExpr loop : linalgOp.getMatchingIndexingMap(target).getResults()) {
    std::optional<unsigned> dimension = from.getResultPosition(loop);
    result.dimensions.push_back(dimension ? int64_t(*dimension) : kNone);
  }
  return result;
}

/// What `view` is a ranked reshape of. May be null.
static Value getReshaped(Value view) {
  std::optional<BufferAlias> alias = findAlias(view);
  return alias && alias->kind == AliasKind::Reshaped &&
                 isa<MemRefType>(view.getType()) &&
                 isa<MemRefType>(alias->source->get().getType())
             ? alias->source->get()
             : Value();
}

/// From `view`'s dimensions to those of `buffer`, if the reshapes between them
/// only add and drop extents of 1.
static std::optional<Dimensions> traceDimensions(Value view, Value buffer) {
  if (view == buffer)
    return getIdentity(buffer);
  Value source = getReshaped(view);
  std::optional<Dimensions> inner =
      source ? traceDimensions(source, buffer) : std::nullopt;
  if (!inner)
    return std::nullopt;
  auto from = cast<MemRefType>(source.getType()).getShape();
  auto to = cast<MemRefType>(view.getType()).getShape();
  if (from.size() - llvm::count(from, 1) != to.size() - llvm::count(to, 1))
    return std::nullopt;
  Dimensions outer;
  size_t next = 0;
  for (int64_t extent : to) {
    while (extent != 1 && from[next] == 1)
      ++next;
    if (extent != 1 && from[next] != extent)
      return std::nullopt;
    outer.push_back(extent == 1 ? kNone : (*inner)[next++]);
  }
  return outer;
}

/// Whether the reader can be given the source as it is.
static bool takesSource(const Reader &reader, const Rearrangement &copy) {
  return reader.operand->get().getType() == copy.source.getType() &&
         copy.dimensions == getIdentity(copy.source) &&
         reader.operand->get() == copy.target->get();
}

/// Whether a linalg op makes the copy, and so may close gaps between the
/// source's rows: even an identity layout has a dynamic stride over a dynamic
/// extent.
static bool mayCompact(const Rearrangement &copy) {
  return !isa<memref::CopyOp>(copy.target->getOwner()) &&
         llvm::any_of(copy.source.getType().getStridesAndOffset().first,
                      ShapedType::isDynamic);
}

/// Whether the reader goes over its operand many times, innermost along rows
/// that the copy has made contiguous. Such a copy may be there for speed.
static bool losesLocality(const Reader &reader, const Rearrangement &copy) {
  auto op = dyn_cast<linalg::LinalgOp>(reader.operand->getOwner());
  if (!op)
    return false;
  AffineMap map = op.getMatchingIndexingMap(reader.operand);
  if (map.isPermutation() || map.getNumResults() == 0 ||
      op.getNumLoops() == 0 || reader.dimensions.back() == kNone ||
      !map.getResults().back().isFunctionOfDim(op.getNumLoops() - 1))
    return false;
  int64_t row = copy.dimensions[reader.dimensions.back()];
  return row != kNone &&
         copy.source.getType().getStridesAndOffset().first[row] != 1;
}

/// Whether the op at `position` overwrites the buffer, each element just after
/// it has read that one, if any.
static bool overwritesInStep(const Temporary &buffer, unsigned position) {
  SmallVector<Temporary::Access> accesses;
  for (const Temporary::Access &access : buffer.accesses)
    if (access.position == position)
      accesses.push_back(access);
  OpOperand *output = accesses.pop_back_val().operand;
  if (!isOverwritten(*output) ||
      !traceDimensions(output->get(), buffer.alloc->getResult(0)))
    return false;
  return llvm::all_of(accesses, [&](const Temporary::Access &access) {
    return !access.isWrite() && access.operand->get() == output->get() &&
           BufferOpInterface(access.getOp())
               .mayShareBytes(*access.operand, *output);
  });
}

/// All that reads what the copy wrote; nothing, unless each can take a view.
static SmallVector<Reader> findTargetReaders(const Temporary &target,
                                             const Rearrangement &copy) {
  SmallVector<Reader> readers;
  for (const Temporary::Access &access : llvm::drop_begin(target.accesses)) {
    if (access.isWrite()) {
      if (!overwritesInStep(target, access.position))
        return {};
      break;
    }
    std::optional<Dimensions> dimensions =
        traceDimensions(access.operand->get(), copy.target->get());
    if (!dimensions)
      return {};
    Reader &reader = readers.emplace_back(Reader{access.operand, *dimensions});
    // Upstream needs a library for a strided `memref.copy`.
    if (takesAnyStrides(access.getOp())
            ? losesLocality(reader, copy)
            : !takesSource(reader, copy) || mayCompact(copy))
      return {};
  }
  return readers;
}

/// Whether keeping `source`'s buffer takes no more room than a copy of `view`
/// in `target`.
static bool isNoLarger(Temporary &source, Value view, MemRefType target) {
  MemRefType type = source.alloc.getType();
  if (type.hasStaticShape() && target.hasStaticShape())
    return type.getNumElements() <= target.getNumElements();
  while (Value reshaped = getReshaped(view))
    view = reshaped;
  return view == source.alloc.getResult();
}

/// Whether the source stays as it is until `reader` is done, and is worth
/// keeping.
static bool canKeepSource(const Rearrangement &copy, Operation *reader,
                          AccessIndex &index,
                          ArrayRef<unsigned> borrowedWrites) {
  unsigned first = index.getPosition(copy.target->getOwner()),
           last = index.getPosition(reader);
  if (std::optional<Temporary> source =
          findTemporary(copy.source, reader->getBlock(), index))
    return !source->isWritten(first, last) &&
           (source->getLastPosition() >= last ||
            isNoLarger(*source, copy.source,
                       cast<MemRefType>(copy.target->get().getType())));

  Value buffer = getViewedBuffer(copy.source);
  auto argument = dyn_cast<BlockArgument>(buffer);
  bool isBorrowed =
      argument
          ? argument.getOwner()->isEntryBlock() &&
                isa<FunctionOpInterface>(argument.getOwner()->getParentOp())
          : isa<memref::GetGlobalOp>(buffer.getDefiningOp());
  return isBorrowed &&
         !anyWithin(borrowedWrites, {first + 1, index.getEnd(reader)});
}

/// A view of the source with the shape and the elements that `reader` sees.
static Value createView(const Reader &reader, const Rearrangement &copy,
                        memref::AllocOp target) {
  ImplicitLocOpBuilder b(copy.target->getOwner()->getLoc(),
                         reader.operand->getOwner());
  auto [knownStrides, knownOffset] =
      copy.source.getType().getStridesAndOffset();
  memref::ExtractStridedMetadataOp metadata;
  auto getMetadata = [&] {
    if (!metadata)
      metadata = memref::ExtractStridedMetadataOp::create(b, copy.source);
    return metadata;
  };
  OpFoldResult offset = ShapedType::isStatic(knownOffset)
                            ? OpFoldResult(b.getIndexAttr(knownOffset))
                            : getMetadata().getOffset();
  SmallVector<OpFoldResult> extents = target.getMixedSizes(), sizes, strides;
  SmallVector<int64_t> staticStrides;
  for (int64_t dimension : reader.dimensions) {
    int64_t along = dimension == kNone ? kNone : copy.dimensions[dimension];
    sizes.push_back(dimension == kNone ? b.getIndexAttr(1)
                                       : extents[dimension]);
    int64_t stride = along == kNone ? 0 : knownStrides[along];
    staticStrides.push_back(stride);
    strides.push_back(ShapedType::isStatic(stride)
                          ? OpFoldResult(b.getIndexAttr(stride))
                          : getMetadata().getStrides()[along]);
  }
  auto shape = llvm::map_to_vector(sizes, [](OpFoldResult size) {
    return isa<Value>(size) ? ShapedType::kDynamic : *getConstantIntValue(size);
  });
  MemRefType type = MemRefType::Builder(target.getType())
                        .setShape(shape)
                        .setLayout(StridedLayoutAttr::get(
                            b.getContext(), knownOffset, staticStrides));
  return memref::ReinterpretCastOp::create(b, type, copy.source, offset, sizes,
                                           strides);
}

bool mlir::devmem::readFromSource(Operation *op, AccessIndex &index,
                                  ArrayRef<unsigned> borrowedWrites) {
  std::optional<Rearrangement> copy = matchRearrangement(op);
  if (!copy || !copy->target->get().getDefiningOp<memref::AllocOp>())
    return false;
  std::optional<Temporary> target =
      findTemporary(copy->target->get(), op->getBlock(), index);
  if (!target || target->accesses.front().operand != copy->target ||
      !copy->source.getType().isStrided() ||
      copy->source.getType().getMemorySpace() !=
          target->alloc.getType().getMemorySpace())
    return false;
  SmallVector<Reader> readers = findTargetReaders(*target, *copy);
  if (readers.empty() ||
      !canKeepSource(*copy, readers.back().operand->getOwner(), index,
                     borrowedWrites))
    return false;

  for (const Reader &reader : readers)
    reader.operand->set(takesSource(reader, *copy)
                            ? copy->source
                            : createView(reader, *copy, target->alloc));
  index.erase(op);
  for (Operation *view : llvm::reverse(target->views))
    if (view->use_empty())
      index.erase(view);
  if (target->alloc->use_empty())
    index.erase(target->alloc);
  return true;
}
