//===- SeparateViews.cpp - Lets LLVM vectorize loops over an arena --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// LLVM's vectorizer compares two objects' addresses at run time, but within one
// object it wants a known distance, which a broadcast lacks. So a view gets its
// base from a call that LLVM cannot see through. That only hides a fact.
// `noalias` would state a false one, as views share bytes.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils.h"
#include "devmem/Analysis/Calls.h"
#include "devmem/Dialect/Devmem.h"
#include "devmem/Transforms/Passes.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <map>

namespace mlir::devmem {
#define GEN_PASS_DEF_SEPARATEVIEWSPASS
#include "devmem/Transforms/Passes.h.inc"
} // namespace mlir::devmem

using namespace mlir;
using namespace mlir::devmem;

static constexpr StringLiteral kHelperName = "__devmem_view_base";

/// The helper takes a base and a key, and returns the base. It is pure, so
/// views with one key stay one object, which an in-place loop needs.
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
  // LLVM would drop a key that is not used, and then merge the calls.
  Value base = helper.getArgument(0), key = helper.getArgument(1);
  Value zero = LLVM::SubOp::create(b, key, key);
  Value result = LLVM::GEPOp::create(b, pointer, b.getI8Type(), base, zero);
  LLVM::ReturnOp::create(b, result);
  return helper;
}

static bool mayBeInHostMemory(memref::ViewOp view) {
  auto alloc = view.getSource().getDefiningOp<AllocOp>();
  return !view.getType().getMemorySpace() &&
         !(alloc && alloc.getScope() == Scope::Device);
}

static bool isSeparated(Value source) {
  auto cast = source.getDefiningOp<UnrealizedConversionCastOp>();
  if (!cast || cast.getNumOperands() != 1)
    return false;
  auto insert = cast.getOperand(0).getDefiningOp<LLVM::InsertValueOp>();
  auto call =
      insert ? insert.getValue().getDefiningOp<LLVM::CallOp>() : nullptr;
  return call && call.getCallee() == kHelperName;
}

/// LLVM unrolls the loops over a small tile instead, and that code is several
/// times as fast if it sees the tile's offset.
static bool isSmallTile(MemRefType type) {
  constexpr int64_t kMaxElements = 256, kMaxRow = 32;
  if (!type.hasStaticShape())
    return false;
  uint64_t elements = 1;
  for (uint64_t extent : type.getShape())
    elements = llvm::SaturatingMultiply(elements, extent);
  return elements <= kMaxElements &&
         (type.getRank() == 0 || type.getShape().back() <= kMaxRow);
}

namespace {
/// Separates views in the functions of one module.
class Separator {
public:
  explicit Separator(ModuleOp module)
      : module(module),
        converter(module.getContext(),
                  LowerToLLVMOptions(module.getContext(), DataLayout(module))) {
  }

  /// `views` are those of `source`, in the order of the program.
  void separate(Value source, ArrayRef<memref::ViewOp> views) {
    DenseMap<llvm::PointerUnion<Attribute, Value>, int64_t> keys;
    DenseMap<std::pair<int64_t, Block *>, Value> copies;
    for (memref::ViewOp view : views) {
      if (isSmallTile(view.getType()))
        continue;
      OpFoldResult offset = getAsOpFoldResult(view.getByteShift());
      int64_t key = keys.try_emplace(offset, keys.size()).first->second;
      // Outside loops, which a call would keep from becoming parallel.
      Operation *user = source.getParentRegion()->findAncestorOpInRegion(*view);
      Value &copy = copies[{key, user->getBlock()}];
      if (!copy)
        copy = hideBase(source, key, user);
      view.getSourceMutable().assign(copy);
    }
  }

private:
  Value hideBase(Value source, int64_t key, Operation *before) {
    if (!helper)
      helper = getOrCreateHelper(module);
    ImplicitLocOpBuilder b(before->getLoc(), before);
    auto castTo = [&](Type type, Value value) {
      return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
    };
    MemRefDescriptor descriptor(
        castTo(converter.convertType(source.getType()), source));
    Value arguments[] = {descriptor.alignedPtr(b, b.getLoc()),
                         LLVM::ConstantOp::create(b, b.getI64IntegerAttr(key))};
    auto call = LLVM::CallOp::create(b, helper, arguments);
    descriptor.setAlignedPtr(b, b.getLoc(), call.getResult());
    return castTo(source.getType(), descriptor);
  }

  ModuleOp module;
  LLVMTypeConverter converter;
  LLVM::LLVMFuncOp helper;
};

struct SeparateViewsPass
    : MemoryPass<devmem::impl::SeparateViewsPassBase<SeparateViewsPass>> {
  LogicalResult runOnModule(ModuleOp module) override {
    Calls calls(module);
    llvm::MapVector<Value, SmallVector<memref::ViewOp>> viewsBySource;
    module.walk([&](memref::ViewOp view) {
      if (view->getParentOfType<FunctionOpInterface>() &&
          mayBeInHostMemory(view) && !calls.isDeviceCode(view) &&
          !isSeparated(view.getSource()) &&
          BufferRegionOpInterface(
              view.getSource().getParentRegion()->getParentOp())
              .acceptsNewOps())
        viewsBySource[view.getSource()].push_back(view);
    });

    std::map<ModuleOp, Separator> separators;
    for (auto &[source, views] : viewsBySource) {
      auto owner =
          dyn_cast<ModuleOp>(SymbolTable::getNearestSymbolTable(views.front()));
      if (owner && views.size() > 1)
        separators.try_emplace(owner, owner)
            .first->second.separate(source, views);
    }
    return success();
  }
};
} // namespace
