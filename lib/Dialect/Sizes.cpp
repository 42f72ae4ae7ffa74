//===- Sizes.cpp - Sizes of elements and buffers --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// DataLayout alone is not enough: its defaults are below those of real targets
// (an i64 is aligned to 4), its sizes are not strides (an i24 has 3 bytes), and
// it aborts on types that it does not know.
//
//===----------------------------------------------------------------------===//

#include "devmem/Dialect/Sizes.h"

#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::devmem;

using MaybeLayout = std::optional<ElementLayout>;

constexpr int64_t kWordBytes = 8;
constexpr int64_t kMaxScalarAlignment = 16;
/// Ends the recursion into a named struct that contains itself.
constexpr unsigned kMaxNesting = 64;

static MaybeLayout getLayout(Type type, const DataLayout &layout,
                             unsigned depth);

/// Rounds `size` up to `alignment`.
static MaybeLayout pad(std::optional<int64_t> size, int64_t alignment) {
  if (!size || alignment > kMaxAlignment ||
      !llvm::checkedAdd(*size, alignment - 1))
    return std::nullopt;
  return ElementLayout{int64_t(llvm::alignTo(*size, alignment)), alignment};
}

static MaybeLayout repeat(MaybeLayout element, ArrayRef<int64_t> shape) {
  if (!element)
    return std::nullopt;
  SmallVector<int64_t> factors(shape);
  factors.push_back(element->size);
  return pad(multiplySizes(factors), element->alignment);
}

static MaybeLayout getScalarLayout(Type type, const DataLayout &layout) {
  int64_t size = layout.getTypeSize(type);
  if (size == 0)
    return std::nullopt;
  // Some upstream conversions use 64 bits whatever the layout says.
  if (!type.isIntOrFloat())
    size = std::max(size, kWordBytes);
  int64_t natural =
      std::min<int64_t>(llvm::PowerOf2Ceil(size), kMaxScalarAlignment);
  return pad(size,
             std::max<int64_t>(natural, layout.getTypeABIAlignment(type)));
}

/// LLVM aligns a row to its size rounded up to a power of two, and makes arrays
/// of the outer dimensions.
static MaybeLayout getVectorLayout(VectorType type, const DataLayout &layout,
                                   unsigned depth) {
  if (type.isScalable())
    return std::nullopt;
  ArrayRef<int64_t> shape = type.getShape();
  MaybeLayout row = repeat(getLayout(type.getElementType(), layout, depth),
                           shape.take_back());
  if (!row || row->size > kMaxAlignment)
    return std::nullopt;
  return repeat(pad(row->size, llvm::PowerOf2Ceil(row->size)),
                shape.empty() ? shape : shape.drop_back());
}

static MaybeLayout getStructLayout(LLVM::LLVMStructType type,
                                   const DataLayout &layout, unsigned depth) {
  if (type.isOpaque())
    return std::nullopt;
  std::optional<int64_t> size = 0;
  int64_t alignment = 1;
  for (Type fieldType : type.getBody()) {
    MaybeLayout field = getLayout(fieldType, layout, depth);
    if (!field)
      return std::nullopt;
    MaybeLayout prefix = pad(size, type.isPacked() ? 1 : field->alignment);
    if (!prefix)
      return std::nullopt;
    size = llvm::checkedAdd(prefix->size, field->size);
    alignment = std::max(alignment, prefix->alignment);
  }
  return pad(size, alignment);
}

static MaybeLayout getLayout(Type type, const DataLayout &layout,
                             unsigned depth) {
  if (++depth > kMaxNesting)
    return std::nullopt;
  if (type.isIntOrIndexOrFloat() || isa<LLVM::LLVMPointerType>(type))
    return getScalarLayout(type, layout);
  if (auto complex = dyn_cast<ComplexType>(type))
    return repeat(getLayout(complex.getElementType(), layout, depth), 2);
  if (auto vector = dyn_cast<VectorType>(type))
    return getVectorLayout(vector, layout, depth);
  // Descriptors: two pointers, offset, sizes and strides; or rank and pointer.
  if (auto memref = dyn_cast<MemRefType>(type))
    return ElementLayout{(3 + 2 * memref.getRank()) * kWordBytes, kWordBytes};
  if (isa<UnrankedMemRefType>(type))
    return ElementLayout{2 * kWordBytes, kWordBytes};
  if (auto array = dyn_cast<LLVM::LLVMArrayType>(type))
    return repeat(getLayout(array.getElementType(), layout, depth),
                  int64_t(array.getNumElements()));
  if (auto record = dyn_cast<LLVM::LLVMStructType>(type))
    return getStructLayout(record, layout, depth);
  if (!isa<DataLayoutTypeInterface>(type))
    return std::nullopt;
  llvm::TypeSize size = layout.getTypeSize(type);
  if (size.isScalable())
    return std::nullopt;
  return pad(size.getFixedValue(),
             std::max<int64_t>(1, layout.getTypeABIAlignment(type)));
}

MaybeLayout mlir::devmem::getElementLayout(Type type,
                                           const DataLayout &layout) {
  return getLayout(type, layout, /*depth=*/0);
}

std::optional<int64_t>
mlir::devmem::getStaticByteSize(MemRefType type, const DataLayout &layout) {
  if (!type.hasStaticShape())
    return std::nullopt;
  MaybeLayout element = getElementLayout(type.getElementType(), layout);
  if (!element)
    return std::nullopt;
  SmallVector<int64_t> factors(type.getShape());
  factors.push_back(element->size);
  return multiplySizes(factors);
}

int64_t mlir::devmem::getMaxSize(const DataLayout &layout,
                                 MLIRContext *context) {
  uint64_t bits = layout.getTypeSizeInBits(IndexType::get(context));
  return llvm::maxIntN(std::clamp<uint64_t>(bits, 1, 64));
}

int64_t mlir::devmem::getMaxSize(Operation *op) {
  return getMaxSize(DataLayout::closest(op), op->getContext());
}

std::string mlir::devmem::describeOverflow(int64_t maxSize) {
  return "size overflows 2^" +
         std::to_string(llvm::bit_width(uint64_t(maxSize))) + " - 1";
}

std::optional<int64_t> mlir::devmem::multiplySizes(ArrayRef<int64_t> factors) {
  if (llvm::any_of(factors, [](int64_t factor) { return factor < 0; }))
    return std::nullopt;
  if (llvm::is_contained(factors, 0))
    return 0;
  int64_t product = 1;
  for (int64_t factor : factors)
    if (llvm::MulOverflow(product, factor, product))
      return std::nullopt;
  return product;
}

ElementLayout mlir::devmem::getVerifiedLayout(Operation *op, Type type) {
  return *getElementLayout(type, DataLayout::closest(op));
}

std::optional<int64_t> mlir::devmem::getSaturatedConstant(Value value) {
  APInt bits;
  if (!value || !matchPattern(value, m_ConstantInt(&bits)))
    return std::nullopt;
  if (value.getType().isUnsignedInteger() || value.getType().isInteger(1))
    bits = bits.zext(bits.getBitWidth() + 1);
  return (bits.getBitWidth() > 64 ? bits.truncSSat(64) : bits).getSExtValue();
}
