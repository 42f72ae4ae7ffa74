//===- Common.cpp - What every conversion does ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common.h"

#include "devmem/Dialect/ResultMarks.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::devmem;

StringRef mlir::devmem::getLimitName(BoundOp op) {
  return op.getLimit().value_or("the declared bound");
}

std::string mlir::devmem::getDetailSuffix(BoundOp op) {
  return op.getDetail() ? ("; " + *op.getDetail()).str() : "";
}

uint64_t mlir::devmem::getStaticScale(MemRefType type, uint64_t elementSize) {
  for (int64_t extent : type.getShape())
    if (ShapedType::isStatic(extent))
      elementSize = llvm::SaturatingMultiply<uint64_t>(elementSize, extent);
  return elementSize;
}

LogicalResult mlir::devmem::checkLowerable(Operation *op) {
  if (auto alloc = dyn_cast<AllocOp>(op); alloc && alloc.getInferred())
    return op->emitOpError("is 'inferred', so it has no free yet; run "
                           "--devmem-place before this conversion");
  return checkConstantOperands(op);
}

bool mlir::devmem::needsQueue(Operation *op) {
  return isa<QueueStreamOp, QueueWaitOp, QueueLeaveOp, AcquireConstantOp,
             ReleaseConstantOp>(op);
}

bool mlir::devmem::hasScopeMarks(FunctionOpInterface function) {
  auto hasMark = [](ArrayAttr list) {
    return list && llvm::any_of(list.getAsRange<DictionaryAttr>(),
                                [](DictionaryAttr attributes) {
                                  return attributes.contains(
                                      DevmemDialect::getScopeAttrName());
                                });
  };
  return hasMark(function.getAllArgAttrs()) ||
         hasMark(function.getAllResultAttrs());
}

void mlir::devmem::removeScopeMarks(FunctionOpInterface function) {
  auto name =
      StringAttr::get(function.getContext(), DevmemDialect::getScopeAttrName());
  for (unsigned index : llvm::seq(function.getNumArguments()))
    function.removeArgAttr(index, name);
  for (unsigned index : llvm::seq(function.getNumResults()))
    function.removeResultAttr(index, name);
}

/// Removes the marks that say who frees the results of a function or a call.
static void removeResultMarks(ArgAndResultAttrsOpInterface op) {
  if (!op.getResAttrsAttr())
    return;
  SmallVector<Attribute> results(op.getResAttrsAttr().getValue());
  bool areEmpty = true;
  for (Attribute &result : results) {
    NamedAttrList attributes(cast<DictionaryAttr>(result));
    attributes.erase(kBorrowedAttrName);
    attributes.erase(kOwnedAttrName);
    areEmpty &= attributes.empty();
    result = attributes.getDictionary(op.getContext());
  }
  if (areEmpty)
    op.removeResAttrsAttr();
  else
    op.setResAttrsAttr(ArrayAttr::get(op.getContext(), results));
}

/// Other dialects' ops only pass devmem values along, and each devmem type
/// becomes one type. So changing types in place converts every call, loop and
/// branch, where patterns would have to know each such op.
static void replaceTypes(ModuleOp module, const TypeConverter &converter) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](Type type) -> std::optional<Type> {
    if (isa<DevmemDialect>(type.getDialect()))
      return converter.convertType(type);
    return std::nullopt;
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  module.walk([](Operation *op) {
    if (auto marked = dyn_cast<ArgAndResultAttrsOpInterface>(op))
      removeResultMarks(marked);
    if (auto function = dyn_cast<FunctionOpInterface>(op)) {
      if (hasScopeMarks(function))
        removeScopeMarks(function);
      for (unsigned index : llvm::seq(function.getNumArguments()))
        if (function.getArgAttr(index, kDonatedToAttrName))
          function.removeArgAttr(index, kDonatedToAttrName);
    } else if (isa<UnrealizedConversionCastOp>(op) &&
               op->getOperandTypes() == op->getResultTypes()) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    }
  });
}

LogicalResult
mlir::devmem::convertModule(ModuleOp module, const TypeConverter &converter,
                            RewritePatternSet &&patterns,
                            function_ref<LogicalResult(Operation *)> check) {
  SmallVector<Operation *> ops;
  llvm::SmallSetVector<Operation *, 4> casts;
  bool lowerable = true;
  module.walk([&](Operation *op) {
    if (!isa_and_present<DevmemDialect>(op->getDialect()))
      return;
    ops.push_back(op);
    for (Value operand : op->getOperands())
      if (auto cast = operand.getDefiningOp<arith::IndexCastOp>())
        casts.insert(cast);
    lowerable &= succeeded(check(op));
  });
  if (!lowerable)
    return failure();

  ConversionTarget target(*module.getContext());
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  target.addIllegalDialect<DevmemDialect>();
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  if (failed(applyPartialConversion(ops, target, std::move(patterns), config)))
    return failure();
  // Lowerings look through these.
  for (Operation *cast : casts)
    if (cast->use_empty())
      cast->erase();
  replaceTypes(module, converter);
  return success();
}
