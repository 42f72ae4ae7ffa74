//===- Steps.cpp - Where a function tells the runtime what ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Code that may run a construct is taken op by op. Any other loop, region or
// callee gets one step in front of it for all that it may touch, so the host's
// own loops stay as they are.
//
//===----------------------------------------------------------------------===//

#include "Steps.h"

#include "Footprint.h"
#include "Interfaces/Queries.h"
#include "devmem/Interfaces/Memory.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::maps;

namespace {
class StepFinder {
public:
  StepFinder(FunctionOpInterface function, const Participants &participants,
             Program &program)
      : function(function), participants(participants), program(program) {}

  FunctionSteps find();

private:
  bool isOffloadingCall(Operation *op) const {
    return participants.offloading.contains(
        findFollowedCallee(op, program.calls));
  }
  bool hoist(const CFGLoop &loop, bool isRepeated);
  void visit(Region &region, bool isRepeated);
  void visit(Operation *op, bool isRepeated);
  void visitConstruct(Operation *op, bool isRepeated);
  std::optional<Touch> findNewMemory(Operation *op);
  Effects endStackVariables(Operation *op);
  void add(Step step) {
    if (step.effects.obstacle || !step.effects.touches.empty() ||
        step.construct || step.callee || step.made)
      result.steps.push_back(std::move(step));
  }

  FunctionOpInterface function;
  const Participants &participants;
  Program &program;
  FunctionSteps result;
  /// The ops and blocks that are, or hold, a construct or a call that runs one.
  DenseSet<Operation *> offloadingOps;
  DenseSet<Block *> offloadingBlocks;
  /// Those that may be arrays, and that a construct may see.
  SmallVector<Value> stackVariables;
};
} // namespace

static bool isOnStack(Operation *op) {
  return isa<LLVM::AllocaOp>(op) ||
         getAllocatingProvider(op) == Provider::Stack;
}

/// Whether `op` lies between an `llvm.intr.stacksave` and its restore, all in
/// one block.
static bool isRestoredInBlock(Operation *op) {
  return llvm::any_of(
      llvm::make_range(op->getIterator(), op->getBlock()->end()),
      [&](Operation &later) {
        auto restore = dyn_cast<LLVM::StackRestoreOp>(later);
        Operation *save = restore ? restore.getPtr().getDefiningOp() : nullptr;
        return save && save->getBlock() == op->getBlock() &&
               save->isBeforeInBlock(op);
      });
}

static bool hasExtent(Value buffer) {
  return !isBuffer(buffer) || isContiguous(buffer);
}

std::optional<Touch> StepFinder::findNewMemory(Operation *op) {
  if (allocatesDescriptor(op))
    return Touch{op->getOperand(0), Touch::kDescribed,
                 DEVMEM_MAPS_NEW | DEVMEM_MAPS_DEEP};
  Provider provider = getAllocatingProvider(op);
  bool isNew = callsMalloc(op) || isOnStack(op) ||
               provider == Provider::MemRef ||
               (isa<AllocOp>(op) && !takesDeviceMemory(op));
  if (!isNew || !hasExtent(op->getResult(0)) ||
      needsNoGuard(op->getResult(0), program.symbols))
    return std::nullopt;
  return Touch{op->getResult(0), Touch::kObject, DEVMEM_MAPS_NEW};
}

/// What a return, the end of a scope or an `llvm.intr.stackrestore` frees.
Effects StepFinder::endStackVariables(Operation *op) {
  auto restore = dyn_cast<LLVM::StackRestoreOp>(op);
  Operation *save =
      restore ? restore.getPtr().getDefiningOp<LLVM::StackSaveOp>() : nullptr;
  Effects effects;
  if (!restore &&
      (!op->hasTrait<OpTrait::ReturnLike>() ||
       !op->getParentOp()->hasTrait<OpTrait::AutomaticAllocationScope>()))
    return effects;
  for (Value variable : stackVariables) {
    Operation *made = variable.getDefiningOp();
    if (restore
            ? save && (program.dominance.properlyDominates(made, save) ||
                       program.dominance.properlyDominates(op, made))
            : made->getParentWithTrait<OpTrait::AutomaticAllocationScope>() !=
                  op->getParentOp())
      continue;
    bool isLive = program.dominance.properlyDominates(variable, op);
    if (!isLive && isRestoredInBlock(made))
      continue;
    if (!isLive || !hasExtent(variable) ||
        (restore && !(save && program.dominance.properlyDominates(save, made))))
      return Effects::unknown("an array on the stack may end at an op", op);
    effects.touches.push_back(
        {variable, Touch::kObject, DEVMEM_MAPS_FREE | DEVMEM_MAPS_WHOLE});
  }
  return effects;
}

void StepFinder::visitConstruct(Operation *op, bool isRepeated) {
  Construct construct =
      describeConstruct(op, program, participants.hasDeferredRegions);
  Effects start = findObjects(construct.start, op, program);
  add({op, start, op, {}, {}, isRepeated});
  result.constructs.insert({op, std::move(construct)});
  auto data = dyn_cast<omp::TargetDataOp>(op);
  if (!data)
    return;
  visit(data.getRegion(), isRepeated);
  for (Block &block : data.getRegion())
    if (!block.getNumSuccessors())
      add({block.getTerminator(),
           {{}, {}, false, start.obstacle},
           op,
           {},
           {},
           isRepeated});
}

void StepFinder::visit(Operation *op, bool isRepeated) {
  if (isConstruct(op))
    return visitConstruct(op, isRepeated);
  Step step{op};
  step.isRepeated = isRepeated;
  FunctionOpInterface callee = findFollowedCallee(op, program.calls);
  if (participants.all.contains(callee)) {
    step.callee = callee;
    return add(step);
  }
  if (offloadingOps.contains(op)) {
    Execution execution = BufferRegionOpInterface(op).getRegionExecution();
    step.effects = findObjects(describeOp(op, program), op, program);
    if (execution == Execution::Concurrent) {
      step.effects = Effects::unknown(
          "a region is inside a parallel construct or a task", op);
      op->walk([&](omp::TargetOp inner) {
        result.concurrentRegions.push_back(inner);
      });
      return add(step);
    }
    add(step);
    for (Region &region : op->getRegions())
      visit(region, isRepeated || execution == Execution::Loop);
    return;
  }
  step.effects = endStackVariables(op);
  if (!step.effects.obstacle && step.effects.touches.empty())
    step.effects = findFootprint(op, program);
  step.made = findNewMemory(op);
  add(step);
  if (op->getParentOp() == function && op->hasTrait<OpTrait::ReturnLike>())
    result.returns.push_back(op);
}

/// Returns whether a step in front of `loop` now stands for all of it.
bool StepFinder::hoist(const CFGLoop &loop, bool isRepeated) {
  if (llvm::any_of(loop.blocks(), [&](Block *block) {
        return offloadingBlocks.contains(block);
      }))
    return false;
  llvm::SmallSetVector<Operation *, 2> entries;
  for (Block *block : loop.getHeader()->getPredecessors())
    if (!loop.contains(block))
      entries.insert(block->getTerminator());
  if (llvm::any_of(entries, llvm::IsaPred<CallOpInterface>))
    return false;
  Effects effects = findFootprint(loop, program);
  // An array that one iteration leaves on the stack is not followed.
  for (Block *block : loop.blocks())
    for (auto restore : block->getOps<LLVM::StackRestoreOp>())
      if (!loop.contains(restore.getPtr().getParentBlock()))
        effects =
            Effects::unknown("an array on the stack may end at an op", restore);
  for (Operation *entry : entries)
    add({entry, effects, nullptr, {}, {}, isRepeated});
  return true;
}

void StepFinder::visit(Region &region, bool isRepeated) {
  if (region.empty())
    return;
  std::optional<CFGLoopInfo> loops;
  if (!region.hasOneBlock())
    loops.emplace(program.dominance.getDomTree(&region));
  DenseSet<Block *> hoisted;
  // A loop's header comes before its other blocks.
  for (Block *block : llvm::ReversePostOrderTraversal(&region.front())) {
    const CFGLoop *loop = loops ? loops->getLoopFor(block) : nullptr;
    if (hoisted.contains(block))
      continue;
    if (loop && loop->getHeader() == block &&
        hoist(*loop, isRepeated || loop->getParentLoop())) {
      hoisted.insert_range(loop->blocks());
      continue;
    }
    for (Operation &op : *block)
      visit(&op, isRepeated || loop);
  }
}

FunctionSteps StepFinder::find() {
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isOnStack(op) && !needsNoGuard(op->getResult(0), program.symbols))
      stackVariables.push_back(op->getResult(0));
    if (isConstruct(op) || isOffloadingCall(op))
      for (Operation *around = op;
           around != function && offloadingOps.insert(around).second;
           around = around->getParentOp())
        offloadingBlocks.insert(around->getBlock());
    return isa<omp::TargetOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  visit(function.getFunctionBody(), /*isRepeated=*/false);
  return std::move(result);
}

FunctionSteps maps::findSteps(FunctionOpInterface function,
                              const Participants &participants,
                              Program &program) {
  return StepFinder(function, participants, program).find();
}
