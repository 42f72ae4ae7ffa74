//===- Completion.cpp - When asynchronous work is over --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Analysis/Completion.h"

#include "devmem/Analysis/ProgramOrder.h"
#include "devmem/Dialect/Devmem.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::devmem;

/// How many blocks may lie between an op and its wait.
static constexpr size_t kMaxBlocksToWait = 64;

static bool isFuture(Type type) {
  return isa<async::TokenType, async::ValueType, gpu::AsyncTokenType>(type);
}

bool mlir::devmem::isAsynchronous(Operation *op) {
  if (!isa<RegionBranchOpInterface>(op) &&
      !op->hasTrait<OpTrait::IsTerminator>() &&
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<StreamType>))
    return true;
  if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op);
      launch && launch.getAsyncObject())
    return true;
  // A loop or branch that only passes a token on does its own work in order.
  if (!isa<RegionBranchOpInterface>(op) || isa<async::ExecuteOp>(op))
    if (llvm::any_of(op->getResultTypes(), isFuture))
      return true;
  StringRef name = op->getName().getStringRef();
  // Without its barrier, a thread still does its share of a loop at once.
  if (name.consume_front("omp."))
    return name == "task" ||
           (name.starts_with("taskloop") && op->hasAttr("nogroup")) ||
           (name.starts_with("target") && op->hasAttr("nowait"));
  return name.starts_with("acc.") || name.contains("dma_start");
}

/// Whether every path from the end of `from` gets to `to`, before it leaves the
/// region or gets back to `from`.
static bool alwaysReaches(Block *from, Block *to) {
  llvm::SmallSetVector<Block *, 8> between;
  between.insert(from);
  for (size_t next = 0; next < between.size(); ++next) {
    if (next == kMaxBlocksToWait || between[next]->hasNoSuccessors())
      return false;
    for (Block *successor : between[next]->getSuccessors()) {
      if (successor == from)
        return false;
      if (successor != to)
        between.insert(successor);
    }
  }
  return true;
}

/// Whether `later` runs, after `op`, whenever `op` does.
static bool alwaysFollows(Operation *later, Operation *op) {
  Operation *ancestor = later->getParentRegion()->findAncestorOpInRegion(*op);
  if (!ancestor)
    return false;
  return ancestor->getBlock() == later->getBlock()
             ? ancestor->isBeforeInBlock(later)
             : alwaysReaches(ancestor->getBlock(), later->getBlock());
}

/// Prefers `a`, unless `b` is known to come first.
static Operation *getEarlier(Operation *a, Operation *b) {
  return !a || (b && alwaysFollows(a, b)) ? b : a;
}

//===----------------------------------------------------------------------===//
// OpenMP tasks
//===----------------------------------------------------------------------===//

static bool isNamed(Operation *op, ArrayRef<StringRef> names) {
  return llvm::is_contained(names, op->getName().getStringRef());
}

/// Whether all of the team's tasks are over at the end of `op`. Upstream erases
/// one that has no effects, barrier and all.
static bool endsInBarrier(Operation *op) {
  return isNamed(op, {"omp.barrier", "omp.sections", "omp.single",
                      "omp.workshare", "omp.wsloop"}) &&
         !op->hasAttr("nowait") && !wouldOpBeTriviallyDead(op);
}

static bool waitsForChildren(Operation *op) {
  return isNamed(op, {"omp.taskwait"}) && op->getNumOperands() == 0 &&
         !op->hasAttr("nowait");
}

/// The block that always runs after `block`, if there is just one.
static Block *getNextBlock(Block *block) {
  Block *next =
      block->getNumSuccessors() == 1 ? block->getSuccessor(0) : nullptr;
  return next && next->getSinglePredecessor() ? next : nullptr;
}

Operation *Waits::findNextTaskWait(Operation *op, bool orChildren) {
  DenseMap<Operation *, Operation *> &known = nextTaskWaits[orChildren];
  llvm::SmallSetVector<Operation *, 8> passed;
  Operation *wait = nullptr;
  while (!wait && !known.contains(op) && passed.insert(op)) {
    if (Operation *next = op->getNextNode())
      op = next;
    else if (Block *block = getNextBlock(op->getBlock()))
      op = &block->front();
    else
      break;
    if (endsInBarrier(op) || (orChildren && waitsForChildren(op)))
      wait = op;
  }
  if (!wait)
    wait = known.lookup(op);
  for (Operation *earlier : passed)
    known[earlier] = wait;
  return wait;
}

/// A task is over at its parent's next plain `omp.taskwait`, at its team's next
/// barrier, and at the end of a task group or a parallel region around it.
Operation *Waits::findForTask(Operation *task) {
  bool isChild = true, isInTeam = true;
  for (Operation *op = task; !isa<FunctionOpInterface>(op);) {
    if (Operation *wait = isInTeam ? findNextTaskWait(op, isChild) : nullptr)
      return wait;
    op = op->getParentOp();
    if (!op || isNamed(op, {"omp.parallel", "omp.taskgroup"}) ||
        (isInTeam && endsInBarrier(op)))
      return op;
    if (getExecution(op) != Execution::Concurrent ||
        isNamed(op, {"omp.critical"}))
      continue;
    isChild = false;
    isInTeam &= op->getName().getDialectNamespace() == "omp" &&
                !isNamed(op, {"omp.target", "omp.teams"});
  }
  return nullptr;
}

//===----------------------------------------------------------------------===//
// Futures
//===----------------------------------------------------------------------===//

static bool blocks(Operation *op) {
  return isa<async::AwaitOp, async::AwaitAllOp>(op) ||
         (isa<gpu::WaitOp>(op) && op->getNumResults() == 0);
}

/// The ops that wait for `future`: its users, and the branches that have one of
/// those in every arm.
static SmallVector<Operation *, 1> findBlockingOps(Value future) {
  auto found = llvm::filter_to_vector<1>(future.getUsers(), blocks);
  llvm::SmallDenseSet<Region *> arms;
  for (size_t next = 0; next < found.size(); ++next) {
    Operation *branch = found[next]->getParentOp();
    if (getExecution(branch) == Execution::Conditional &&
        arms.insert(found[next]->getParentRegion()).second &&
        llvm::all_of(branch->getRegions(),
                     [&](Region &arm) { return arms.contains(&arm); }))
      found.push_back(branch);
  }
  return found;
}

static Operation *findFirstAfter(ArrayRef<Operation *> waits, Operation *op) {
  Operation *first = nullptr;
  for (Operation *wait : waits)
    if (alwaysFollows(wait, op))
      first = getEarlier(first, wait);
  return first;
}

Operation *Waits::findForGroup(Value group, Operation *since) {
  auto [it, isNew] = ofGroups.try_emplace(group);
  if (isNew)
    it->second = findBlockingOps(group);
  // In a cycle of blocks, one in another block may be the next iteration's.
  auto isAround = [&](Operation *wait) {
    return wait->getBlock()->findAncestorOpInBlock(*since);
  };
  return findFirstAfter(llvm::filter_to_vector(it->second, isAround), since);
}

/// The ops that always follow `op`, and pass one of its futures on.
static SmallVector<Operation *> findDependents(Operation *op) {
  SmallVector<Operation *> dependents;
  for (Value result : op->getResults())
    if (isFuture(result.getType()))
      for (Operation *user : result.getUsers())
        if (isa<async::AddToGroupOp, async::ExecuteOp, gpu::AsyncOpInterface>(
                user) &&
            alwaysFollows(user, op))
          dependents.push_back(user);
  return dependents;
}

/// A wait for a dependent is one for `op` too. Chains of those can be too long
/// to recurse along.
Operation *Waits::findForFutures(Operation *op) {
  SmallVector<std::pair<Operation *, bool>> stack = {{op, false}};
  while (!stack.empty()) {
    auto [current, hasDependentsDone] = stack.pop_back_val();
    if (!hasDependentsDone) {
      if (!ofFutures.try_emplace(current).second)
        continue;
      stack.emplace_back(current, true);
      for (Operation *dependent : findDependents(current))
        stack.emplace_back(dependent, false);
      continue;
    }
    Operation *wait = nullptr;
    if (auto add = dyn_cast<async::AddToGroupOp>(current))
      wait = findForGroup(add.getGroup(), add);
    for (Value result : current->getResults())
      if (isFuture(result.getType()))
        wait =
            getEarlier(wait, findFirstAfter(findBlockingOps(result), current));
    for (Operation *dependent : findDependents(current))
      wait = getEarlier(wait, ofFutures.lookup(dependent));
    ofFutures[current] = wait;
  }
  return ofFutures.lookup(op);
}

Operation *Waits::find(Operation *op) {
  return op->getName().getDialectNamespace() == "omp" ? findForTask(op)
                                                      : findForFutures(op);
}

std::optional<SmallVector<std::pair<Operation *, Value>>>
mlir::devmem::findReaders(Value future) {
  if (!isa_and_present<async::ExecuteOp, async::CallOp>(future.getDefiningOp()))
    return std::nullopt;
  SmallVector<std::pair<Operation *, Value>> readers;
  for (OpOperand &use : future.getUses()) {
    Operation *user = use.getOwner();
    if (auto await = dyn_cast<async::AwaitOp>(user))
      readers.emplace_back(user, await.getResult());
    else if (auto task = dyn_cast<async::ExecuteOp>(user))
      readers.emplace_back(
          user, task.getBody()->getArgument(use.getOperandNumber() -
                                            task.getDependencies().size()));
    else if (!isa<async::AddToGroupOp>(user))
      return std::nullopt;
  }
  return readers;
}
