//===- Bounds.cpp - Views and indices that leave their memory -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Checker.h"

#include "devmem/Dialect/Sizes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::check;

/// How many ops are looked through for a size or an index.
static constexpr unsigned kMaxSteps = 8;

bool Checker::isUnsized(Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  Operation *op = getViewedBuffer(memref, AliasKind::Same).getDefiningOp();
  return llvm::is_contained(type.getShape(), 0) &&
         (isa_and_present<memref::GetGlobalOp>(op) ||
          (type.getMemorySpace() && (!op || isa<CallOpInterface>(op))));
}

const DataLayout &Checker::getLayout() {
  if (!layout)
    layout.emplace(DataLayout::closest(function));
  return *layout;
}

std::optional<int64_t> Checker::getBytes(Type element, ArrayRef<int64_t> shape,
                                         ValueRange dynamicSizes) {
  std::optional<ElementLayout> elementLayout =
      getElementLayout(element, getLayout());
  if (!elementLayout)
    return std::nullopt;
  SmallVector<int64_t> factors{elementLayout->size};
  for (int64_t size : shape) {
    if (ShapedType::isDynamic(size) && !dynamicSizes.empty()) {
      size = getConstant(dynamicSizes.front()).value_or(-1);
      dynamicSizes = dynamicSizes.drop_front();
    }
    factors.push_back(size);
  }
  return multiplySizes(factors);
}

Checker::Sum Checker::getSum(OpFoldResult value) {
  if (std::optional<int64_t> constant = getConstant(value))
    return {{}, *constant};
  Sum sum{cast<Value>(value), 0};
  for (unsigned step = 0; step < kMaxSteps; ++step) {
    Operation *op = sum.base.getDefiningOp();
    Arithmetic::Kind kind =
        op ? BufferOpInterface(op).getArithmetic().kind : Arithmetic::Unknown;
    if (kind != Arithmetic::Add && kind != Arithmetic::Sub)
      break;
    std::optional<int64_t> term = getConstant(op->getOperand(1));
    if (!term || !llvm::isInt<48>(*term))
      break;
    sum = {op->getOperand(0),
           sum.constant + (kind == Arithmetic::Add ? *term : -*term)};
  }
  return sum;
}

std::optional<Checker::Sum> Checker::getDim(Value memref, unsigned dim) {
  for (unsigned step = 0; step < kMaxSteps; ++step) {
    auto type = dyn_cast<MemRefType>(memref.getType());
    if (!type || dim >= type.getRank() || isUnsized(memref))
      break;
    if (!type.isDynamicDim(dim))
      return Sum{{}, type.getDimSize(dim)};
    Operation *op = memref.getDefiningOp();
    DimFactors factors =
        op ? BufferOpInterface(op).getDimFactors(memref, dim) : DimFactors();
    if (factors.size() != 1)
      break;
    // A guard on a view's extent is not known to be one on the size behind it.
    if (!factors[0].dimension)
      return getConstant(factors[0].value) ||
                     getAllocatingProvider(op) != Provider::None
                 ? std::optional(getSum(factors[0].value))
                 : std::nullopt;
    memref = cast<Value>(factors[0].value);
    dim = *factors[0].dimension;
  }
  return std::nullopt;
}

/// A guard on a size must know as much of it as the checks of bounds do.
std::optional<int64_t> Checker::getConstantOrDim(OpFoldResult value) {
  auto ssa = dyn_cast<Value>(value);
  auto dim = ssa ? ssa.getDefiningOp<memref::DimOp>() : nullptr;
  std::optional<int64_t> index = dim ? getConstant(dim.getIndex()) : -1;
  if (index && llvm::isUInt<32>(*index))
    if (std::optional<Sum> size = getDim(dim.getSource(), *index);
        size && !size->base)
      return size->constant;
  return getConstant(value);
}

/// The counter that `value` is, if `user` runs in each iteration of its loop.
static std::optional<LoopCounter> getCounter(Value value, Operation *user) {
  Operation *parent = user->getParentOp();
  for (unsigned step = 0;
       isa_and_present<BlockArgument>(value) && step < kMaxSteps; ++step) {
    std::optional<CountedLoop> loop = matchCountedLoop(parent);
    if (loop && loop->counter.variable == value && loop->counter.upper.value)
      return loop->counter;
    // An inner loop's bounds may leave out the last iteration.
    if (!loop ||
        !BufferRegionOpInterface(parent).alwaysRunsRegion(parent->getRegion(0)))
      break;
    parent = parent->getParentOp();
  }
  return std::nullopt;
}

void Checker::checkIndices(Operation *op, Value memref, ValueRange indices) {
  for (auto [dim, value] : llvm::enumerate(indices)) {
    Sum index = getSum(value);
    Severity severity = Severity::Error;
    if (std::optional<LoopCounter> counter = getCounter(index.base, op);
        counter && getConstant(counter->step) == 1) {
      Sum end = getSum(counter->upper.value);
      if (!llvm::isInt<56>(end.constant))
        continue;
      index = {end.base, end.constant - 1 + index.constant};
      severity = Severity::Warning;
    }
    std::optional<Sum> size = getDim(memref, dim);
    bool isNegative = !index.base && index.constant < 0;
    if (!isNegative &&
        !(size && size->base == index.base && index.constant >= size->constant))
      continue;
    std::string detail =
        isNegative
            ? llvm::formatv("index {0} is negative", index.constant).str()
        : index.base
            ? llvm::formatv("the index passes the end of dimension {0}", dim)
                  .str()
            : llvm::formatv("index {0} is outside dimension {1}, of size {2}",
                            index.constant, dim, size->constant)
                  .str();
    heap.report(severity, op, heap.resolveOne(memref),
                "access out of bounds: " + detail);
  }
}

void Checker::checkSubView(Operation *op) {
  auto view = cast<memref::SubViewOp>(op);
  SmallVector<OpFoldResult> sizes = view.getMixedSizes();
  if (llvm::any_of(sizes, [&](auto size) { return getConstant(size) == 0; }))
    return;
  for (auto [dim, start, length, step] :
       llvm::enumerate(view.getMixedOffsets(), sizes, view.getMixedStrides())) {
    std::optional<int64_t> offset = getConstant(start),
                           size = getConstant(length),
                           stride = getConstant(step);
    if (!offset || !size || !stride || *size <= 0)
      continue;
    std::optional<Sum> limit = getDim(view.getSource(), dim);
    std::optional<int64_t> last =
        llvm::checkedMulAdd(*size - 1, *stride, *offset);
    if (!last || !limit || limit->base ||
        (std::min(*offset, *last) >= 0 &&
         std::max(*offset, *last) < limit->constant))
      continue;
    heap.report(Severity::Error, op, heap.resolveOne(view.getSource()),
                llvm::formatv("view out of bounds: it takes indices {0} to {1} "
                              "of dimension {2}, of size {3}",
                              *offset, *last, dim, limit->constant));
  }
}

/// Checks the `bytes` that begin at `offset` from the base pointer of `base`.
void Checker::checkFits(Operation *op, Value base, StringRef what,
                        std::optional<int64_t> offset,
                        std::optional<int64_t> bytes) {
  if (!bytes && !offset)
    return;
  std::optional<int64_t> own;
  if (auto wrap = base.getDefiningOp<StorageWrapOp>())
    own = getConstant(wrap.getBytes());
  else if (std::optional<Sum> size =
               isa<memref::ViewOp>(op) ? getDim(base, 0) : std::nullopt;
           size && !size->base)
    own = size->constant;

  Condition fault;
  Object *object = nullptr;
  int64_t capacity = 0, start = offset.value_or(0);
  for (const Target &target : heap.resolve(base)) {
    std::optional<int64_t> limit =
        own || target.extent.isShifted ? own : target.object->bytes;
    if (!limit || *limit < 0 || (target.when & heap.path).isNever() ||
        (start >= 0 && bytes.value_or(0) <= *limit - start))
      continue;
    fault |= target.when;
    object = target.object;
    capacity = *limit;
  }
  if (!object)
    return;
  std::string message = (what + " out of bounds: ").str();
  message += bytes ? llvm::formatv("{0} bytes", *bytes).str() : "its bytes";
  if (offset)
    message += llvm::formatv(" at offset {0}", *offset);
  heap.report(heap.judge(fault), op, object,
              message + " do not fit in " + Twine(capacity));
}

void Checker::checkAligned(Operation *op, Value base,
                           std::optional<int64_t> offset, int64_t alignment) {
  if (!offset || alignment <= 0 || *offset % alignment == 0)
    return;
  Condition fault;
  Object *object = nullptr;
  for (const Target &target : heap.resolve(base)) {
    // Only these are known to start at an aligned address.
    if (target.extent.isShifted ||
        !llvm::is_contained(
            {Family::MemRef, Family::Gpu, Family::Buffer, Family::Storage},
            target.object->supplier.family))
      continue;
    fault |= target.when;
    object = target.object;
  }
  heap.report(heap.judge(fault), op, object,
              llvm::formatv("misaligned view: offset {0} is not a multiple of "
                            "the element's alignment, {1}",
                            *offset, alignment));
}

/// The size of `type` in memory, if no data layout can make it another.
static std::optional<int64_t> getExactSize(Type type) {
  if (!type.isIntOrFloat() ||
      !llvm::is_contained({8u, 16u, 32u, 64u}, type.getIntOrFloatBitWidth()))
    return std::nullopt;
  return type.getIntOrFloatBitWidth() / 8;
}

void Checker::checkReinterpretCast(Operation *op) {
  auto view = cast<memref::ReinterpretCastOp>(op);
  std::optional<int64_t> last = getConstant(view.getMixedOffsets().front());
  // This is how upstream names the base of a buffer, even of an empty one.
  if (view.getType().getRank() == 0 && last == 0)
    return;
  for (auto [length, step] :
       llvm::zip(view.getMixedSizes(), view.getMixedStrides())) {
    std::optional<int64_t> size = getConstant(length),
                           stride = getConstant(step);
    if (!last || !size || !stride || *size <= 0 || *stride < 0)
      return;
    last = llvm::checkedMulAdd(*size - 1, *stride, *last);
  }
  std::optional<int64_t> size = getExactSize(view.getType().getElementType());
  if (last && size)
    checkFits(op, view.getSource(), "view", std::nullopt,
              llvm::checkedMulAdd(*last, *size, *size));
}

void Checker::checkBounds(Operation *op) {
  if (auto [buffer, indices, map] = BufferOpInterface(op).getAccessedElement();
      buffer && !map) {
    checkIndices(op, buffer->get(), indices);
  } else if (isa<memref::SubViewOp>(op)) {
    checkSubView(op);
  } else if (auto view = dyn_cast<StorageViewOp>(op)) {
    Type element = view.getType().getElementType();
    std::optional<int64_t> offset = getConstant(view.getOffset());
    checkFits(
        op, view.getStorage(), "view", offset,
        getBytes(element, view.getType().getShape(), view.getDynamicSizes()));
    if (auto elementLayout = getElementLayout(element, getLayout()))
      checkAligned(op, view.getStorage(), offset, elementLayout->alignment);
  } else if (auto view = dyn_cast<memref::ViewOp>(op)) {
    Type element = view.getType().getElementType();
    std::optional<int64_t> offset = getConstant(view.getByteShift()),
                           bytes = getBytes(element, view.getType().getShape(),
                                            view.getSizes());
    if (!getExactSize(element) || bytes == 0)
      return;
    checkFits(op, view.getSource(), "view", offset, bytes);
    checkAligned(op, view.getSource(), offset,
                 getLayout().getTypeABIAlignment(element));
  } else if (isa<memref::ReinterpretCastOp>(op)) {
    checkReinterpretCast(op);
  } else if (auto copy = dyn_cast<TargetMemcpyOp>(op)) {
    for (Value address : {copy.getSource(), copy.getTarget()})
      checkFits(op, address, "copy", std::nullopt,
                getConstant(copy.getBytes()));
  } else if (auto fill = dyn_cast<TargetMemsetOp>(op)) {
    checkFits(op, fill.getTarget(), "fill", std::nullopt,
              getBytes(fill.getPattern().getType(), {ShapedType::kDynamic},
                       fill.getCount()));
  }
}
