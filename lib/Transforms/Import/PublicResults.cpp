//===- PublicResults.cpp - Copy results out of public functions -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An outside caller frees a public function's results with `free`. So each must
// be a buffer of its own, from `malloc`, and so must every buffer that may end
// up as one. A copy at the return meets the first need and lifts the second.
//
//===----------------------------------------------------------------------===//

#include "../CallerWorkspace.h"
#include "../Utils.h"
#include "Import.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::devmem;

namespace {
struct ResultCopy {
  func::FuncOp function;
  unsigned index;
  /// The input's frees stand, so the original needs one.
  bool freesOriginal;
};
} // namespace

/// The identity-layout type that a copy of a result of `type` can have.
static MemRefType getCopyType(Type type) {
  auto ranked = dyn_cast<MemRefType>(type);
  if (!ranked)
    return {};
  MemRefType plain = MemRefType::Builder(ranked).setLayout({});
  return plain == ranked || memref::CastOp::areCastCompatible(plain, ranked)
             ? plain
             : getBackingType(ranked);
}

/// Whether a call may allocate more than the one buffer that it returns, among
/// those that it might return.
static bool allocatesSpares(ArrayRef<Value> roots, const BufferFlow &flow,
                            const Calls &calls) {
  constexpr size_t kMaxExclusiveRoots = 8;
  if (roots.size() > kMaxExclusiveRoots)
    return true;
  for (auto [index, root] : llvm::enumerate(roots)) {
    Operation *op = root.getDefiningOp();
    if (flow.getOrder().getLoop(op->getBlock()))
      return true;
    if (auto call = dyn_cast<CallOpInterface>(op))
      if (Calls::Node *callee = calls.getCallee(call))
        if (callee->isInternal && callee->callSites.size() > 1)
          return true;
    for (Value other : roots.take_front(index))
      if (op->getParentRegion() == other.getParentRegion()
              ? op->getBlock() == other.getParentBlock()
              : !insideMutuallyExclusiveRegions(op, other.getDefiningOp()))
        return true;
  }
  return false;
}

static void insertCopy(const ResultCopy &copy) {
  func::FuncOp function = copy.function;
  auto type = cast<MemRefType>(function.getResultTypes()[copy.index]);
  MemRefType backingType = getCopyType(type);
  for (auto exit : function.getOps<func::ReturnOp>()) {
    OpBuilder builder(exit);
    Location loc = exit.getLoc();
    Value original = exit.getOperand(copy.index);
    SmallVector<Value> sizes;
    for (int64_t dimension = 0; dimension < backingType.getRank(); ++dimension)
      if (backingType.isDynamicDim(dimension))
        sizes.push_back(
            memref::DimOp::create(builder, loc, original, dimension));
    // As bufferization aligns its buffers.
    auto alloc = memref::AllocOp::create(builder, loc, backingType, sizes,
                                         builder.getI64IntegerAttr(64));
    setInferred(alloc, !copy.freesOriginal);
    Value result = createViewOfBacking(builder, loc, alloc, type);
    memref::CopyOp::create(builder, loc, original, result);
    if (copy.freesOriginal)
      memref::DeallocOp::create(builder, loc, original);
    exit.setOperand(copy.index, result);
  }
}

void mlir::devmem::splitOffBody(func::FuncOp function, const Calls::Node &node,
                                const Calls &calls,
                                SymbolTableCollection &symbols) {
  OpBuilder builder(function.getContext());
  func::FuncOp body = builder.cloneWithoutRegions(function);
  body.setName((function.getName() + "_body").str());
  body.setPrivate();
  body->removeAttr("llvm.emit_c_interface");
  body->removeAttr(kCallerWorkspaceAttrName);
  body.getBody().takeBody(function.getBody());
  symbols.getSymbolTable(function->getParentOp())
      .insert(body, function->getIterator());
  for (CallOpInterface call : node.callSites)
    if (auto direct = dyn_cast<func::CallOp>(*call))
      direct.setCallee(body.getName());
  if (calls.seesAllIndirectCalls())
    for (Operation *constant : node.constants)
      cast<func::ConstantOp>(constant).setValue(body.getName());

  builder.setInsertionPointToEnd(function.addEntryBlock());
  auto call = func::CallOp::create(builder, function.getLoc(), body,
                                   function.getArguments());
  func::ReturnOp::create(builder, function.getLoc(), call.getResults());
}

/// Whether the host may not be able to read result `index`.
static bool mayBeDeviceMemory(func::FuncOp function, unsigned index,
                              const ResultSummary &result) {
  StringRef mark = DevmemDialect::getScopeAttrName();
  return (result.mayBeFresh() && result.allocator.kind != Allocator::MemRef) ||
         function.getResultAttr(index, mark) ||
         llvm::any_of(result.arguments, [&](unsigned argument) {
           return function.getArgAttr(argument, mark);
         });
}

bool mlir::devmem::copyPublicResults(ModuleBuffers &buffers, bool mustOwn,
                                     bool copyToPlan) {
  const Calls &calls = buffers.getCalls();
  SmallVector<ResultCopy> copies;
  SmallVector<const Calls::Node *> toSplit;
  for (const Calls::Node *node : calls.getBottomUpOrder()) {
    FunctionOpInterface op = node->function;
    auto function = dyn_cast<func::FuncOp>(*op);
    if (!function || node->isInternal || node->isDeviceCode)
      continue;
    const BufferFlow &flow = buffers.getFlow(node);
    bool hasOutsideCallers = isCalledFromOutside(function) ||
                             node->isNamedElsewhere ||
                             !calls.seesAllIndirectCalls();
    bool changesAliasing = false;
    for (auto [index, result] :
         llvm::enumerate(buffers.getSummary(function).results)) {
      if (isBorrowedResult(function, index))
        continue;
      bool canCopy = getCopyType(function.getResultTypes()[index]) &&
                     !mayBeDeviceMemory(function, index, result);
      bool isKept = hasAny(result.fate, Fate::Escapes);
      // Of owned results that are one buffer, the first keeps it.
      ResultSummary alone = result;
      llvm::erase_if(alone.siblings, [&, index = index](unsigned sibling) {
        return sibling > index || isBorrowedResult(function, sibling);
      });
      if (mustOwn && hasOutsideCallers && (alone.mayBeBorrowed() || isKept)) {
        if (canCopy)
          copies.push_back({function, unsigned(index), false});
        else
          emitWarning(function.getLoc())
              << "result " << index << " of '" << function.getName()
              << "' may not be its caller's to free, and cannot be copied";
        changesAliasing |= canCopy;
        continue;
      }
      if (!copyToPlan || !canCopy || !result.mayBeFresh() ||
          result.mayBeBorrowed() || hasAny(result.fate, Fate::Hidden))
        continue;
      SmallVector<Value> returned;
      for (Operation *exit : flow.getReturns())
        returned.push_back(exit->getOperand(index));
      SmallVector<Value> roots = flow.findRoots(returned);
      // Inference leaves alone what has a free on some other path.
      if (result.isInferred && llvm::any_of(roots, [&](Value root) {
            return hasAny(flow.getFacts(root).fate, Fate::Freed);
          }))
        continue;
      if (!allocatesSpares(roots, flow, calls))
        continue;
      copies.push_back({function, unsigned(index), !result.isInferred});
      // The copy of a view has other strides, and nothing around it.
      changesAliasing |= !cast<MemRefType>(function.getResultTypes()[index])
                              .getLayout()
                              .isIdentity();
    }
    // The module's own calls must go on getting the buffers themselves.
    if (changesAliasing && (!node->callSites.empty() || node->isAddressTaken))
      toSplit.push_back(node);
  }

  SymbolTableCollection symbols;
  for (const Calls::Node *node : toSplit) {
    FunctionOpInterface function = node->function;
    splitOffBody(cast<func::FuncOp>(*function), *node, calls, symbols);
  }
  llvm::for_each(copies, insertCopy);
  return !copies.empty();
}
