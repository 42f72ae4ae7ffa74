//===- Staging.cpp - Copies of host memory for kernels --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A public function's arguments and constant globals are copied once for each
// call, and its fresh results once on the way out. Whatever else a kernel is
// given that must stay on the host is copied around each launch.
//
//===----------------------------------------------------------------------===//

#include "GpuImport.h"

#include "Demands.h"
#include "Import.h"
#include "ResultMemory.h"
#include "Stager.h"
#include "devmem/Analysis/StreamOrder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/RegionKindInterface.h"

using namespace mlir;
using namespace mlir::devmem;

namespace {
/// One round of staging, with the analyses that it reads. It decides all for a
/// function before it changes that.
struct Round {
  Round(ModuleOp module, int32_t device)
      : buffers(module), device(device),
        kernels(buffers, device,
                [](const FreeGroup &group) {
                  return findImportObstacle(group).has_value();
                }),
        demands(findDemands(buffers)) {
    module.walk([&](memref::GlobalOp global) {
      hasMutableGlobal |= !global.getConstant();
    });
  }

  auto getHostFunctions() const {
    return llvm::make_filter_range(
        buffers.getCalls().getBottomUpOrder(),
        [](const Calls::Node *node) { return !node->isDeviceCode; });
  }

  bool isConstantGlobal(Value value);
  void stageResults(const Calls::Node &node, const ResultMemories &memories);
  void stageAtEntry(const Calls::Node &node);
  LogicalResult stageLaunches(const Calls::Node &node, bool &changed);

  ModuleBuffers buffers;
  int32_t device;
  KernelFlow kernels;
  DenseMap<Value, Demand> demands;
  SymbolTableCollection symbols;
  bool hasMutableGlobal = false;
};

/// What one launch is given, of the memory that must be staged.
struct LaunchInputs {
  /// By root if they have its aligned pointer and element type, or else by
  /// value.
  llvm::MapVector<Value, Staged> groups;
  SmallVector<OpOperand *> operands;
};
} // namespace

bool Round::isConstantGlobal(Value value) {
  auto get = value.getDefiningOp<memref::GetGlobalOp>();
  auto global = get ? symbols.lookupNearestSymbolFrom<memref::GlobalOp>(
                          get, get.getNameAttr())
                    : nullptr;
  return global && global.getConstant();
}

void Round::stageResults(const Calls::Node &node,
                         const ResultMemories &memories) {
  if (node.isInternal)
    return;
  const CallSummary &summary = buffers.getSummary(node.function);
  for (Operation *exit : buffers.getFlow(node.function).getReturns()) {
    Stager stager(exit);
    for (auto [operand, result] :
         llvm::zip(exit->getOpOperands(), summary.results)) {
      if (result.allocator.kind != Allocator::MemRef ||
          result.mayBeBorrowed() || hasAny(result.fate, Fate::Hidden) ||
          !stager.canStage(operand.get()))
        continue;
      Scope scope =
          getMarkedResultScope(node.function, operand.getOperandNumber())
              .value_or(Scope::Host);
      if (scope == Scope::Host &&
          !kernels.getSources(operand.get()).isKernelBuffer)
        continue;
      // The module's own callers may reach around a view. If it is not known
      // how far, the buffer stays on the host and each launch gets a copy.
      ResultMemory memory =
          memories.get(node.function, operand.getOperandNumber());
      bool showsRest = memory.isPartial && !node.callSites.empty();
      bool hasSpan = memory.span && ShapedType::isStatic(*memory.span);
      if (scope == Scope::Host && showsRest && !hasSpan)
        continue;
      Staged staged{
          {operand.get()}, /*isWritten=*/false, "a result", memory.alignment};
      if (showsRest && hasSpan)
        staged.originals.push_back(viewFromBase(
            stager, operand.get(), stager.getIndexAttr(*memory.span)));
      auto allocateMarked = [&](MemRefType type, ValueRange sizes) -> Value {
        Value on = arith::ConstantIntOp::create(stager, device, 32);
        auto alloc = AllocOp::create(stager, type, on, scope, sizes);
        if (memory.alignment)
          alloc.setAlignment(memory.alignment);
        return alloc;
      };
      if (scope == Scope::Host)
        stager.copyIn(staged);
      else
        stager.copyIn(staged, allocateMarked);
      setInferred(staged.allocation.getDefiningOp(), result.isInferred);
      if (!result.isInferred)
        memref::DeallocOp::create(stager, operand.get());
      operand.set(staged.standIns.front());
    }
  }
}

void Round::stageAtEntry(const Calls::Node &node) {
  FunctionOpInterface function = node.function;
  const BufferFlow &flow = buffers.getFlow(function);
  Stager stager(&function.front().front());
  stager.setLoc(function.getLoc());
  // A caller's stream may still be writing an argument when the call begins.
  bool hasOuterStream =
      llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<StreamType>) ||
      function->walk([](StreamFromHandleOp) { return WalkResult::interrupt(); })
          .wasInterrupted();
  auto wantsStaging = [&](Value value) {
    KernelFlow::Uses uses = kernels.getUses(value);
    return (uses.byKernel || uses.needsDevice || uses.needsPinned) &&
           kernels.getSources(value).isForeign && stager.canStage(value) &&
           !hasAny(flow.getFacts(value).fate,
                   Fate::Hidden | Fate::Freed | Fate::Returned);
  };

  // The function might see that an argument is a copy: in the bytes around a
  // view that the module passed, in a global that it passed, or through an
  // argument whose overlap cannot be checked. Each launch then gets its own
  // copy.
  bool hasUncheckedArgument = llvm::any_of(function.getArgumentTypes(),
                                           llvm::IsaPred<UnrankedMemRefType>);
  auto isBetterAtLaunches = [&](Value argument) {
    KernelFlow::Uses uses = kernels.getUses(argument);
    return !uses.needsDevice && !uses.needsPinned &&
           (hasUncheckedArgument ||
            ((demands.lookup(argument).mayWiden || hasMutableGlobal) &&
             !node.callSites.empty()));
  };

  SmallVector<Staged> staged, others;
  for (BlockArgument argument : function.getArguments()) {
    if (node.isInternal || hasOuterStream || !stager.canStage(argument))
      continue;
    bool isStaged =
        !getMarkedArgumentScope(function, argument.getArgNumber()) &&
        wantsStaging(argument) && !isBetterAtLaunches(argument);
    (isStaged ? staged : others)
        .push_back({{argument},
                    kernels.getUses(argument).isWritten,
                    "argument " + std::to_string(argument.getArgNumber())});
  }
  size_t numArguments = staged.size();
  for (Value value : flow.getValues()) {
    if (flow.getOrigin(value) != Origin::Global || !wantsStaging(value) ||
        !isConstantGlobal(value) ||
        buffers.getCalls().isDeviceCode(value.getDefiningOp()))
      continue;
    staged.push_back({{value}, /*isWritten=*/false, "a global"});
  }

  // The uses are listed before the copies and checks add their own.
  SmallVector<SmallVector<OpOperand *>> uses;
  for (const Staged &one : staged)
    uses.emplace_back(llvm::make_pointer_range(one.originals[0].getUses()));
  for (size_t i = 0; i < numArguments; ++i)
    for (const Staged &other : llvm::concat<const Staged>(
             ArrayRef(staged).take_front(i), ArrayRef(others)))
      stager.requireDisjoint(other, staged[i]);
  for (auto [one, itsUses] : llvm::zip(staged, uses)) {
    one.alignment = demands.lookup(one.originals[0]).alignment;
    if (Operation *global = one.originals[0].getDefiningOp())
      one.originals[0] = stager.clone(*global)->getResult(0);
    stager.copyIn(one);
    setInferred(one.allocation.getDefiningOp(), true);
    for (OpOperand *use : itsUses)
      use->set(one.standIns.front());
  }
  for (Operation *exit : flow.getReturns()) {
    stager.setInsertionPoint(exit);
    for (const Staged &one : staged)
      stager.copyOut(one);
  }
}

static LogicalResult checkLaunch(Operation *launch, const LaunchInputs &inputs,
                                 const Stager &stager) {
  bool isConcurrent = false;
  for (Operation *op = launch->getParentOp(); !isa<FunctionOpInterface>(op);
       op = op->getParentOp())
    isConcurrent |= getExecution(op) == Execution::Concurrent;
  for (const auto &[key, staged] : inputs.groups) {
    StringRef reason;
    if (hasForeignTokens(launch))
      reason = "the launch's tokens cannot be followed";
    else if (!llvm::all_of(staged.originals,
                           [&](Value value) { return stager.canStage(value); }))
      reason = "it has no rank, no strides, no element size or a kernel's "
               "memory space";
    else if (!mayHaveSSADominance(*launch->getParentRegion()))
      reason = "the launch is in a region that has no order";
    else if (isConcurrent && staged.isWritten)
      reason = "other threads may be writing it too";
    else
      continue;
    InFlightDiagnostic error =
        launch->emitError("this kernel is given host memory that cannot be "
                          "copied to the device, because ")
        << reason
        << "; allocate it with gpu.alloc, or mark it with devmem.scope";
    error.attachNote(key.getLoc()) << "the memory comes from here";
    return error;
  }
  return success();
}

static void stageLaunch(Operation *launch, LaunchInputs &inputs,
                        Stager &stager) {
  Value stream = getStream(launch);
  if (stream)
    StreamSynchronizeOp::create(stager, stream);
  DenseMap<Value, Value> standIns;
  for (auto *it = inputs.groups.begin(); it != inputs.groups.end(); ++it) {
    for (auto &earlier : llvm::make_range(inputs.groups.begin(), it))
      stager.requireDisjoint(earlier.second, it->second);
    stager.copyIn(it->second);
    for (auto [original, standIn] :
         llvm::zip(it->second.originals, it->second.standIns))
      standIns[original] = standIn;
  }
  for (OpOperand *operand : inputs.operands)
    operand->set(standIns.at(operand->get()));

  stager.setInsertionPointAfter(launch);
  if (stream)
    StreamSynchronizeOp::create(stager, stream);
  for (const auto &[key, staged] : inputs.groups) {
    stager.copyOut(staged);
    memref::DeallocOp::create(stager, staged.allocation);
  }
}

LogicalResult Round::stageLaunches(const Calls::Node &node, bool &changed) {
  const BufferFlow &flow = buffers.getFlow(node.function);
  llvm::MapVector<Operation *, LaunchInputs> launches;
  for (Value value : flow.getValues()) {
    if (!kernels.getSources(value).isForeign)
      continue;
    Value root = flow.getUniqueRoot(value);
    bool isAlike = root && !flow.isShifted(value) &&
                   getElementTypeOrSelf(root) == getElementTypeOrSelf(value);
    Value key = isAlike ? root : value;
    for (OpOperand &operand : value.getUses()) {
      Operation *launch = getLaunch(operand);
      if (!launch || launch->getDiscardableAttr(kPlacedAttrName) ||
          launch->isAncestor(value.getParentBlock()->getParentOp()))
        continue;
      LaunchInputs &inputs = launches[launch];
      inputs.operands.push_back(&operand);
      Staged &staged = inputs.groups[key];
      staged.name = "a buffer of the kernel";
      staged.alignment =
          std::max(staged.alignment, demands.lookup(value).alignment);
      if (!llvm::is_contained(staged.originals, value))
        staged.originals.push_back(value);
      staged.isWritten |= !(root && isConstantGlobal(root)) &&
                          kernels.isWrittenBy(operand, flow);
    }
  }
  for (auto &[launch, inputs] : launches) {
    Stager stager(launch);
    if (failed(checkLaunch(launch, inputs, stager)))
      return failure();
    stageLaunch(launch, inputs, stager);
    changed = true;
  }
  return success();
}

void mlir::devmem::stageResults(ModuleOp module, int32_t device) {
  Round round(module, device);
  ResultMemories memories(round.buffers);
  for (const Calls::Node *node : round.getHostFunctions())
    round.stageResults(*node, memories);
}

LogicalResult mlir::devmem::stageInputs(ModuleOp module, int32_t device) {
  Round first(module, device);
  for (const Calls::Node *node : first.getHostFunctions())
    first.stageAtEntry(*node);
  // A check for overlap takes addresses, which may tie more buffers to the
  // host.
  for (bool changed = true; std::exchange(changed, false);) {
    Round round(module, device);
    for (const Calls::Node *node : round.getHostFunctions())
      if (failed(round.stageLaunches(*node, changed)))
        return failure();
  }
  return success();
}
