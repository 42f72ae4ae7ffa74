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

#include <deque>

using namespace mlir;
using namespace mlir::devmem;

/// How many dependent ops are followed in search of a wait.
static constexpr unsigned kMaxSearchSteps = 1 << 14;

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
    return name == "task" || name.starts_with("taskloop") ||
           (name.starts_with("target") && op->hasAttr("nowait"));
  return name.starts_with("acc.") || name.contains("dma_start");
}

/// Whether `later` runs, after `op`, whenever `op` does.
static bool alwaysFollows(Operation *later, Operation *op) {
  Operation *ancestor = later->getBlock()->findAncestorOpInBlock(*op);
  return ancestor && ancestor->isBeforeInBlock(later);
}

static bool isNamed(Operation *op, StringRef name) {
  return op->getName().getStringRef() == name;
}

/// An OpenMP task is over at its parent's next plain `omp.taskwait`, and at the
/// end of a task group or a parallel region around it.
static Operation *findTaskWait(Operation *task) {
  unsigned steps = 0;
  for (Operation *op = task;
       op == task || getExecution(op) != Execution::Concurrent;
       op = op->getParentOp()) {
    for (Operation *next = op->getNextNode(); next && ++steps < kMaxSearchSteps;
         next = next->getNextNode())
      if (isNamed(next, "omp.taskwait") && next->getNumOperands() == 0 &&
          !next->hasAttr("nowait"))
        return next;
  }
  for (Operation *op = task->getParentOp(); op; op = op->getParentOp())
    if (isNamed(op, "omp.taskgroup") || isNamed(op, "omp.parallel"))
      return op;
  return nullptr;
}

Operation *mlir::devmem::findWait(Operation *op) {
  if (op->getName().getDialectNamespace() == "omp")
    return findTaskWait(op);
  // Each entry is a future or a group, with the op since which it has been
  // waiting for `op`.
  std::deque<std::pair<Value, Operation *>> pending;
  DenseSet<Operation *> seen;
  auto addFutures = [&](Operation *producer) {
    for (Value result : producer->getResults())
      if (isFuture(result.getType()))
        pending.emplace_back(result, producer);
  };
  addFutures(op);
  while (!pending.empty() && seen.size() < kMaxSearchSteps) {
    auto [future, since] = pending.front();
    pending.pop_front();
    for (Operation *user : future.getUsers()) {
      if (!alwaysFollows(user, since) || !seen.insert(user).second)
        continue;
      if (isa<async::AwaitOp, async::AwaitAllOp>(user) ||
          (isa<gpu::WaitOp>(user) && user->getNumResults() == 0))
        return user;
      if (auto add = dyn_cast<async::AddToGroupOp>(user))
        pending.emplace_back(add.getGroup(), user);
      else if (isa<async::ExecuteOp, gpu::AsyncOpInterface>(user))
        addFutures(user);
    }
  }
  return nullptr;
}
