//===- MapCalls.cpp - Builds calls to the runtime's Maps.h ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "MapCalls.h"

#include "Transforms/Utils.h"
#include "devmem/Dialect/Sizes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::maps;

void MapCalls::moveBefore(Operation *op) {
  setInsertionPoint(op);
  setLoc(op->getLoc());
}

void MapCalls::moveAfter(Operation *op) {
  setInsertionPointAfter(op);
  setLoc(op->getLoc());
}

Value MapCalls::call(StringRef name, ValueRange arguments, Type result) {
  std::string symbol = ("devmemMaps" + name).str();
  FailureOr<LLVM::LLVMFuncOp> callee =
      declareFunction(module, symbols, symbol, result, arguments.getTypes());
  if (failed(callee)) {
    if (succeeded(status))
      status = mlir::emitError(module.lookupSymbol(symbol)->getLoc())
               << "hoisting maps needs the symbol '" << symbol
               << "', but that name is taken";
    return result ? LLVM::PoisonOp::create(*this, result) : Value();
  }
  auto op = LLVM::CallOp::create(*this, *callee, arguments);
  return result ? op.getResult() : Value();
}

Value MapCalls::getI32(int64_t value) {
  return LLVM::ConstantOp::create(*this, getI32Type(), value);
}

Value MapCalls::getI64(int64_t value) {
  return LLVM::ConstantOp::create(*this, getI64Type(), value);
}

Value MapCalls::toInteger(Value value, unsigned width) {
  Type type = getIntegerType(width);
  if (value.getType().isIndex())
    return arith::IndexCastOp::create(*this, type, value);
  unsigned own = value.getType().getIntOrFloatBitWidth();
  if (own < width)
    return LLVM::SExtOp::create(*this, type, value);
  return own == width ? value : LLVM::TruncOp::create(*this, type, value);
}

Value MapCalls::toPointer(Value value) {
  if (value.getType() == getPointerType())
    return value;
  return LLVM::AddrSpaceCastOp::create(*this, getPointerType(), value);
}

Value MapCalls::getCondition(Value condition) {
  return condition ? LLVM::ZExtOp::create(*this, getI32Type(), condition)
                   : getI32(1);
}

Value MapCalls::isZero(Value value) {
  return LLVM::ICmpOp::create(*this, LLVM::ICmpPredicate::eq, value,
                              LLVM::ZeroOp::create(*this, value.getType()));
}

Value MapCalls::getNullIf(Value flag, Value pointer) {
  return LLVM::SelectOp::create(
      *this, flag, LLVM::ZeroOp::create(*this, pointer.getType()), pointer);
}

/// By LLVM's own layout, which the module need not state.
Value MapCalls::getSize(Type type, Value count) {
  Value end = LLVM::GEPOp::create(*this, getPointerType(), type,
                                  LLVM::ZeroOp::create(*this, getPointerType()),
                                  ValueRange{count});
  return LLVM::PtrToIntOp::create(*this, getI64Type(), end);
}

Extent MapCalls::getBufferExtent(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  Value bytes = getI64(getElementLayout(type.getElementType(), layout)->size);
  for (auto [index, size] : llvm::enumerate(type.getShape()))
    bytes = LLVM::MulOp::create(
        *this, bytes,
        ShapedType::isDynamic(size)
            ? toInteger(memref::DimOp::create(*this, buffer, index))
            : getI64(size));
  return {createPointer(*this, getLoc(), buffer), bytes};
}

Value MapCalls::getGlobalAddress(Operation *global) {
  if (auto buffer = dyn_cast<memref::GlobalOp>(global))
    return memref::GetGlobalOp::create(*this, buffer.getType(),
                                       buffer.getName());
  return LLVM::AddressOfOp::create(*this, cast<LLVM::GlobalOp>(global));
}

Extent MapCalls::getExtent(const Touch &touch) {
  Value base = touch.global ? getGlobalAddress(touch.global) : touch.base;
  if (base && isBuffer(base))
    return getBufferExtent(base);
  Type type = base ? getVariableType(base, symbols) : Type();
  // A declaration may leave an array's length out.
  bool hasNoSize =
      touch.global && touch.bytes == Touch::kObject &&
      getElementLayout(type, layout).value_or(ElementLayout()).size == 0;
  if (!base || hasNoSize)
    return {LLVM::ZeroOp::create(*this, getPointerType()),
            getI64(Touch::kAnywhere)};

  Value address = base;
  for (size_t i = 0; touch.path && i < touch.path.size(); i += 2) {
    auto indices = cast<DenseI32ArrayAttr>(touch.path[i + 1]).asArrayRef();
    address = LLVM::GEPOp::create(
        *this, base.getType(), cast<TypeAttr>(touch.path[i]).getValue(),
        address, llvm::to_vector_of<LLVM::GEPArg>(indices));
  }
  // An argument may be absent.
  if (touch.path && touch.base)
    address = getNullIf(isZero(base), address);
  address = toPointer(address);

  Operation *source = base.getDefiningOp();
  if (touch.bytes != Touch::kObject || !source)
    return {address, getI64(touch.bytes)};
  if (callsMalloc(source))
    return {address, toInteger(source->getOperand(0))};
  auto variable = dyn_cast<LLVM::AllocaOp>(source);
  return {address,
          getSize(type, variable ? variable.getArraySize() : getI64(1))};
}

Extent MapCalls::getExtent(omp::MapInfoOp map) {
  Value base = map.getVarPtr();
  if (Value pointer = map.getVarPtrPtr())
    base = LLVM::LoadOp::create(*this, getPointerType(), pointer);
  Value bytes = getI64(static_cast<int64_t>(
      layout.getTypeSize(getMappedElementType(map)).getFixedValue()));
  if (map.getBounds().empty())
    return {toPointer(base), bytes};

  // An array type is indexed, and elements are counted. The first dimension is
  // the innermost.
  Type type = getMappedType(map);
  bool isIndexed = isa<LLVM::LLVMArrayType>(type);
  SmallVector<Value> indices;
  if (isIndexed)
    indices.push_back(getI64(0));
  for (Value value : llvm::reverse(map.getBounds())) {
    auto bounds = value.getDefiningOp<omp::MapBoundsOp>();
    Value lower = toInteger(bounds.getLowerBound());
    Value last =
        LLVM::SubOp::create(*this, toInteger(bounds.getUpperBound()), lower);
    bytes = LLVM::MulOp::create(*this, bytes,
                                LLVM::AddOp::create(*this, last, getI64(1)));
    if (isIndexed || indices.empty())
      indices.push_back(lower);
    else
      indices[0] = LLVM::AddOp::create(
          *this,
          LLVM::MulOp::create(*this, indices[0], toInteger(bounds.getExtent())),
          lower);
  }
  Value address =
      LLVM::GEPOp::create(*this, base.getType(), type, base, indices);
  return {toPointer(getNullIf(isZero(base), address)), bytes};
}

void MapCalls::touch(const Touch &touch) {
  auto [address, bytes] = getExtent(touch);
  call("Touch", {address, bytes, getI32(touch.access)});
}
