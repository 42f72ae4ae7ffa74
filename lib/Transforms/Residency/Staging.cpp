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

#include "StagingRound.h"
#include "Transforms/Abi/CallerWorkspace.h"
#include "Transforms/Import/GpuImport.h"
#include "Transforms/Import/Import.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::staging;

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
      bool showsRest = memory.isPartial && isCalledByModule(node);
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

/// Whether the function might see that an argument is a copy: through another
/// whose overlap cannot be checked or, if the module calls it, in any of the
/// ways that outside callers are told to avoid.
bool Round::mayShowCopies(const Calls::Node &node) const {
  FunctionOpInterface function = node.function;
  auto isUnchecked = [](Type type) {
    auto memref = dyn_cast<BaseMemRefType>(type);
    return memref ? !memref.hasRank() ||
                        isa<BaseMemRefType>(memref.getElementType())
                  : isa<LLVM::LLVMPointerType>(type);
  };
  auto showsPlace = [&](Value argument) {
    Demand demand = demands.lookup(argument);
    return demand.mayWiden || demand.showsAddress;
  };
  return llvm::any_of(function.getArgumentTypes(), isUnchecked) ||
         (isCalledByModule(node) &&
          (hasMutableGlobal || loadsBuffers || takesAddresses ||
           concurrent.contains(&node) ||
           llvm::any_of(function.getArguments(), showsPlace)));
}

/// Whether `value` is a donated argument that is returned as nothing but
/// itself.
static bool isOnlyHandedBack(Value value, const BufferFlow &flow,
                             const CallSummary &summary) {
  if (flow.getOrigin(value) != Origin::Argument)
    return false;
  unsigned argument = cast<BlockArgument>(value).getArgNumber();
  std::optional<unsigned> donated =
      getDonatedResult(flow.getFunction(), argument);
  auto mayBeIt = [&](const ResultSummary &result) {
    return llvm::is_contained(result.arguments, argument);
  };
  return donated && llvm::count_if(summary.results, mayBeIt) == 1 &&
         llvm::all_of(flow.getReturns(), [&](Operation *exit) {
           return exit->getOperand(*donated) == value;
         });
}

void Round::stageAtEntry(const Calls::Node &node) {
  FunctionOpInterface function = node.function;
  const BufferFlow &flow = buffers.getFlow(function);
  Stager stager(&function.front().front());
  stager.setLoc(function.getLoc());
  // A caller's stream or task may still be writing an argument when the call
  // begins.
  bool hasOuterStream =
      llvm::any_of(function.getArgumentTypes(),
                   llvm::IsaPred<StreamType, async::TokenType, async::ValueType,
                                 async::GroupType, gpu::AsyncTokenType>) ||
      function->walk([](StreamFromHandleOp) { return WalkResult::interrupt(); })
          .wasInterrupted();
  auto wantsStaging = [&](Value value) {
    KernelFlow::Uses uses = kernels.getUses(value);
    return (uses.byKernel || uses.needsDevice || uses.needsPinned) &&
           kernels.getSources(value).isForeign && stager.canStage(value) &&
           !hasAny(flow.getFacts(value).fate, Fate::Hidden | Fate::Freed) &&
           (!hasAny(flow.getFacts(value).fate, Fate::Returned) ||
            isOnlyHandedBack(value, flow, buffers.getSummary(function)));
  };

  bool showsCopies = mayShowCopies(node);
  auto isBetterAtLaunches = [&](Value argument) {
    KernelFlow::Uses uses = kernels.getUses(argument);
    return showsCopies && !uses.needsDevice && !uses.needsPinned;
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
  // An argument that must be on the device cannot wait for a launch.
  if (numArguments && hasMutableGlobal && isCalledByModule(node))
    for (memref::GlobalOp global : findMutableGlobals(node))
      if (global->getParentOp() == function->getParentOp() &&
          global.getType().isStrided() &&
          !hasForeignMemorySpace(global.getType()))
        others.push_back({{memref::GetGlobalOp::create(stager, global.getType(),
                                                       global.getName())},
                          /*isWritten=*/true,
                          ("the global @" + global.getName()).str()});
  for (Value value : flow.getValues()) {
    if (flow.getOrigin(value) != Origin::Global || !wantsStaging(value) ||
        !isConstantGlobal(value) || demands.lookup(value).showsAddress ||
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
    one.mayBeOnDevice = mayBeOnDevice(one.originals[0]);
    if (isa<BlockArgument>(one.originals[0]) && isCalledByModule(node) &&
        demands.lookup(one.originals[0]).mayWiden)
      emitWarning(function.getLoc())
          << "only the elements of " << one.name << " are copied to the "
          << "device, but a cast may reach beyond them";
    if (Operation *global = one.originals[0].getDefiningOp())
      one.originals[0] = stager.clone(*global)->getResult(0);
    stager.copyIn(one);
    setInferred(one.allocation.getDefiningOp(), true);
    for (OpOperand *use : itsUses)
      if (!llvm::is_contained(flow.getReturns(), use->getOwner()))
        use->set(one.standIns.front());
  }
  for (Operation *exit : flow.getReturns()) {
    stager.setInsertionPoint(exit);
    for (const Staged &one : staged)
      copyOut(stager, one);
  }
}

void mlir::devmem::stageResults(ModuleOp module, int32_t device) {
  Round round(module, device);
  ResultMemories memories(round.buffers);
  for (const Calls::Node *node : round.getHostFunctions())
    round.stageResults(*node, memories);
}

/// Sends the module's calls to a private body where neither kind of copy will
/// do: where an argument that cannot wait for a launch may show that it is one,
/// or a call passes device memory or poison. Returns whether there are any.
static bool separateOwnCalls(Round &round) {
  SmallVector<const Calls::Node *> toSplit;
  for (const Calls::Node *node : round.getHostFunctions()) {
    FunctionOpInterface function = node->function;
    if (node->isInternal || node->callSites.empty() ||
        !isa<func::FuncOp>(*function) ||
        function->hasAttr(kCallerWorkspaceAttrName))
      continue;
    auto needsBody = [&](BlockArgument argument) {
      if (!isBuffer(argument) ||
          getMarkedArgumentScope(function, argument.getArgNumber()))
        return false;
      KernelFlow::Uses uses = round.kernels.getUses(argument);
      bool cannotWait = uses.needsDevice || uses.needsPinned;
      Allocator place = round.kernels.getSources(argument).place;
      return (cannotWait && round.mayShowCopies(*node)) ||
             ((cannotWait || uses.byKernel) &&
              (place.kind == Allocator::Mixed || place.scope != Scope::Host ||
               round.kernels.getSources(argument).mayBePoison));
    };
    // The body could not copy what it must fill.
    auto isFilledOnHost = [&](BlockArgument argument) {
      if (!isBuffer(argument))
        return false;
      KernelFlow::Uses uses = round.kernels.getUses(argument);
      return (uses.needsDevice || uses.needsPinned) &&
             llvm::any_of(node->callSites, [&](CallOpInterface call) {
               return round.kernels
                   .getSources(call.getArgOperands()[argument.getArgNumber()])
                   .isForeign;
             });
    };
    if (llvm::any_of(function.getArguments(), needsBody) &&
        llvm::none_of(function.getArguments(), isFilledOnHost))
      toSplit.push_back(node);
  }
  for (const Calls::Node *node : toSplit) {
    FunctionOpInterface function = node->function;
    splitOffBody(cast<func::FuncOp>(*function), *node, round.buffers.getCalls(),
                 round.symbols);
  }
  return !toSplit.empty();
}

LogicalResult mlir::devmem::stageInputs(ModuleOp module, int32_t device) {
  std::optional<Round> first(std::in_place, module, device);
  if (separateOwnCalls(*first))
    first.emplace(module, device);
  for (const Calls::Node *node : first->getHostFunctions())
    first->stageAtEntry(*node);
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
