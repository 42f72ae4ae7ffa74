//===- OpenMP.cpp - The answers of omp ops --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Models.h"

#include "devmem/Support/Compatibility.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::omp;

/// Whether all of the team's tasks are over at the end of `op`. Upstream erases
/// one that has no effects, barrier and all.
static bool endsInBarrier(Operation *op) {
  return isa<BarrierOp, SectionsOp, SingleOp, WorkshareOp, WsloopOp>(op) &&
         !op->hasAttr("nowait") && !wouldOpBeTriviallyDead(op);
}

static bool waitsForChildren(Operation *op) {
  return isa<TaskwaitOp>(op) && op->getNumOperands() == 0 &&
         !op->hasAttr("nowait");
}

/// The block that always runs after `block`, if there is just one.
static Block *getNextBlock(Block *block) {
  Block *next =
      block->getNumSuccessors() == 1 ? block->getSuccessor(0) : nullptr;
  return next && next->getSinglePredecessor() ? next : nullptr;
}

/// The next op after `op` that waits for the team's tasks or, with
/// `orChildren`, for the current task's children.
static Operation *findNextWait(Operation *op, bool orChildren,
                               WorkEndMemo &known) {
  llvm::SmallSetVector<Operation *, 8> passed;
  Operation *wait = nullptr;
  while (!wait && !known.contains({op, orChildren}) && passed.insert(op)) {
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
    wait = known.lookup({op, orChildren});
  for (Operation *earlier : passed)
    known[{earlier, orChildren}] = wait;
  return wait;
}

/// For the clause of a memref that only target regions use: the op of its block
/// at whose end they are all over, if there is one.
static Operation *findLastRegion(Operation *op) {
  auto map = dyn_cast<MapInfoOp>(op);
  if (!map || !isBuffer(map.getVarPtr()))
    return nullptr;
  Operation *last = nullptr;
  for (Operation *user : map->getUsers()) {
    if (!isa<TargetOp>(user) || user->hasAttr("nowait"))
      return nullptr;
    while (user->getParentRegion() != op->getParentRegion()) {
      user = user->getParentOp();
      if (BufferRegionOpInterface(user).getRegionExecution() ==
          Execution::Concurrent)
        return nullptr;
    }
    if (user->getBlock() != op->getBlock())
      return nullptr;
    if (!last || last->isBeforeInBlock(user))
      last = user;
  }
  return last;
}

namespace {
struct OpenMPModel : OpModel<OpenMPModel> {
  /// A clause stands for the work of its regions.
  BufferEffect getBufferEffect(Operation *op, OpOperand &operand) const {
    return findLastRegion(op) && operand.getOperandNumber() == 0
               ? BufferEffect::Read | BufferEffect::Write
               : defaults::getBufferEffect(op, operand);
  }

  Provider getMemoryProvider(Operation *op) const {
    return isa<omp::TargetAllocMemOp, omp::TargetFreeMemOp>(op)
               ? Provider::Raw
               : Provider::None;
  }

  OpOperand *getFreedOperand(Operation *op) const {
    auto free = dyn_cast<omp::TargetFreeMemOp>(op);
    return free ? &free.getHeaprefMutable() : nullptr;
  }

  /// Without its barrier, a thread still does its share of a loop at once.
  WorkEnd getWorkEnd(Operation *op) const {
    bool isDeferred =
        findLastRegion(op) || isa<TaskOp>(op) ||
        (isa<OmpTaskloopOp>(op) && op->hasAttr("nogroup")) ||
        (isa<TargetOp, TargetEnterDataOp, TargetExitDataOp, TargetUpdateOp>(
             op) &&
         op->hasAttr("nowait"));
    return isDeferred ? WorkEnd::Custom : WorkEnd::Now;
  }

  /// A task is over at its parent's next plain `omp.taskwait`, at its team's
  /// next barrier, and at the end of a task group or a parallel region around
  /// it.
  Operation *findWorkEnd(Operation *task, WorkEndMemo &memo) const {
    if (isa<MapInfoOp>(task))
      return findLastRegion(task);
    bool isChild = true, isInTeam = true;
    for (Operation *op = task; !isa<FunctionOpInterface>(op);) {
      if (Operation *wait =
              isInTeam ? findNextWait(op, isChild, memo) : nullptr)
        return wait;
      op = op->getParentOp();
      if (!op || isa<ParallelOp, TaskgroupOp>(op) ||
          (isInTeam && endsInBarrier(op)))
        return op;
      if (isa<CriticalOp>(op) ||
          BufferRegionOpInterface(op).getRegionExecution() !=
              Execution::Concurrent)
        continue;
      isChild = false;
      isInTeam &= isa_and_present<OpenMPDialect>(op->getDialect()) &&
                  !isa<TargetOp, TeamsOp>(op);
    }
    return nullptr;
  }

  bool synchronizesThreads(Operation *) const { return true; }
};

struct OpenMPRegions : RegionModel<OpenMPRegions> {
  Executor getRegionExecutor(Operation *op) const {
    return isa<TargetOp>(op) ? Executor::Offloaded : Executor::Here;
  }
  bool mayRunRegionsLater(Operation *) const { return false; }
  bool acceptsNewOps(Operation *op) const {
    return !isa<LoopWrapperInterface, AtomicCaptureOp, SectionsOp>(op);
  }
};
} // namespace

void mlir::devmem::addOpenMPModels(DialectRegistry &registry) {
  addModels<OpenMPDialect, OpenMPModel, OpenMPRegions>(registry);
}
