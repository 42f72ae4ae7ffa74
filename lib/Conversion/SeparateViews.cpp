//===- SeparateViews.cpp - Lets LLVM vectorize loops over an arena --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// LLVM's vectorizer compares two objects' addresses at run time, but within one
// object it wants a known distance, which a broadcast lacks. So
// a view gets its base from a call that LLVM cannot see through. That only
// hides a fact. `noalias` would state a false one, as views share bytes.
//
//===----------------------------------------------------------------------===//

#include "Common.h"

#include "devmem/Conversion/Passes.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::devmem {
#define GEN_PASS_DEF_SEPARATEVIEWSPASS
#include "devmem/Conversion/Passes.h.inc"
} // namespace mlir::devmem

using namespace mlir;
using namespace mlir::devmem;

constexpr StringLiteral kHelperName = "__devmem_view_base";

/// The helper takes a base and an offset, and returns the base. It is pure, so
/// views at one offset stay one object, which an in-place loop needs.
static LLVM::LLVMFuncOp getOrCreateHelper(ModuleOp module) {
  if (auto helper = module.lookupSymbol<LLVM::LLVMFuncOp>(kHelperName))
    return helper;
  auto b = ImplicitLocOpBuilder::atBlockBegin(
      UnknownLoc::get(module.getContext()), module.getBody());
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  auto helper = LLVM::LLVMFuncOp::create(
      b, kHelperName,
      LLVM::LLVMFunctionType::get(pointer, {pointer, b.getI64Type()}),
      LLVM::Linkage::Internal);
  helper.setPrivate();
  // LLVM infers nothing from the body of such a function.
  helper.setOptimizeNone(true);
  helper.setNoInline(true);
  helper.setNoUnwind(true);
  helper.setWillReturn(true);
  SmallVector<LLVM::ModRefInfo> noEffects(6, LLVM::ModRefInfo::NoModRef);
  helper.setMemoryEffectsAttr(
      LLVM::MemoryEffectsAttr::get(b.getContext(), noEffects));
  b.setInsertionPointToStart(helper.addEntryBlock(b));
  LLVM::ReturnOp::create(b, helper.getArgument(0));
  return helper;
}

static bool isInHostMemory(memref::ViewOp view) {
  auto alloc = view.getSource().getDefiningOp<AllocOp>();
  return !view.getType().getMemorySpace() &&
         !(alloc && alloc.getScope() == Scope::Device);
}

/// LLVM unrolls the loops over a small tile instead, and that code is several
/// times as fast if it sees the tile's offset.
static bool isSmallTile(MemRefType type) {
  constexpr int64_t kMaxElements = 256, kMaxRow = 32;
  return type.hasStaticShape() && getStaticScale(type, 1) <= kMaxElements &&
         (type.getRank() == 0 || type.getShape().back() <= kMaxRow);
}

static void hideBase(memref::ViewOp view, LLVM::LLVMFuncOp helper,
                     const LLVMTypeConverter &converter) {
  ImplicitLocOpBuilder b(view.getLoc(), view);
  auto castTo = [&](Type type, Value value) {
    return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
  };
  MemRefType type = view.getSource().getType();
  MemRefDescriptor source(
      castTo(converter.convertType(type), view.getSource()));
  Value base = source.alignedPtr(b, b.getLoc());
  Value offset =
      arith::IndexCastOp::create(b, b.getI64Type(), view.getByteShift());
  auto call = LLVM::CallOp::create(b, helper, ValueRange{base, offset});
  source.setAlignedPtr(b, b.getLoc(), call.getResult());
  view.getSourceMutable().assign(castTo(type, source));
}

/// Leaves out the views of nested modules.
static void separateViews(ModuleOp module) {
  llvm::MapVector<Value, SmallVector<memref::ViewOp>> viewsBySource;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op != module &&
        (isDeviceCode(op) || op->hasTrait<OpTrait::SymbolTable>()))
      return WalkResult::skip();
    if (auto view = dyn_cast<memref::ViewOp>(op); view && isInHostMemory(view))
      viewsBySource[view.getSource()].push_back(view);
    return WalkResult::advance();
  });
  SmallVector<memref::ViewOp> chosen;
  for (ArrayRef<memref::ViewOp> views : llvm::make_second_range(viewsBySource))
    for (memref::ViewOp view : views)
      if (views.size() > 1 && !isSmallTile(view.getType()))
        chosen.push_back(view);
  if (chosen.empty())
    return;

  MLIRContext *context = module.getContext();
  LLVMTypeConverter converter(context,
                              LowerToLLVMOptions(context, DataLayout(module)));
  LLVM::LLVMFuncOp helper = getOrCreateHelper(module);
  for (memref::ViewOp view : chosen)
    hideBase(view, helper, converter);
}

namespace {
struct SeparateViewsPass
    : devmem::impl::SeparateViewsPassBase<SeparateViewsPass> {
  void runOnOperation() override { getOperation().walk(separateViews); }
};
} // namespace
