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
#include "StagingRound.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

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
  // view that the module passed, in a global or a stored buffer that it passed,
  // from another thread, or through an argument whose overlap cannot be
  // checked. Each launch then gets its own copy.
  bool hasUncheckedArgument =
      llvm::any_of(function.getArgumentTypes(), [](Type type) {
        auto memref = dyn_cast<BaseMemRefType>(type);
        return memref && (!memref.hasRank() ||
                          isa<BaseMemRefType>(memref.getElementType()));
      });
  auto isBetterAtLaunches = [&](Value argument) {
    KernelFlow::Uses uses = kernels.getUses(argument);
    bool mayBeSeen = demands.lookup(argument).mayWiden || hasMutableGlobal ||
                     loadsBuffers || concurrent.contains(&node);
    return !uses.needsDevice && !uses.needsPinned &&
           (hasUncheckedArgument || (mayBeSeen && isCalledByModule(node)));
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
      copyOut(stager, one);
  }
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
