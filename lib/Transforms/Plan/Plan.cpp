//===- Plan.cpp - The --devmem-plan pass ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../CallerWorkspace.h"
#include "../Import/Import.h"
#include "../RunTimeChecks.h"
#include "../Utils.h"
#include "ArenaRewriter.h"
#include "HandUp.h"
#include "PlanReport.h"
#include "RotateSlots.h"
#include "Workspace.h"
#include "devmem/Dialect/Sizes.h"
#include "devmem/Packing/Verifier.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::devmem {
#define GEN_PASS_DEF_PLANPASS
#include "devmem/Transforms/Passes.h.inc"
} // namespace mlir::devmem

using namespace mlir;
using namespace mlir::devmem;
namespace packing = ::devmem::packing;

static_assert(kDefaultEffort == packing::kDefaultEffort);

/// Frees under flags, on several paths or in other functions cannot be erased
/// one by one. Where all of a group is static, and so bound for arenas, they go
/// together. Returns whether any did.
static bool takeOverFrees(ArrayRef<FreeGroup> groups) {
  auto isBoundForArena = [](Operation *op) {
    auto alloc = dyn_cast<AllocOp>(op);
    // What is only ever viewed and freed is an arena already.
    return alloc && alloc.getType().hasStaticShape() &&
           !llvm::all_of(alloc->getUsers(),
                         llvm::IsaPred<memref::ViewOp, DeallocOp>);
  };
  bool changed = false;
  for (const FreeGroup &group : groups) {
    if (group.isSimple || group.frees.empty() || !canInferFrees(group) ||
        !llvm::all_of(group.allocations, isBoundForArena))
      continue;
    replaceFreesByInference(group);
    changed = true;
  }
  return changed;
}

static std::vector<PackedArena> packArenas(FunctionPlan &plan,
                                           const packing::Options &options) {
  findSlots(plan);
  shareSlots(plan);
  int64_t maxSize = getMaxSize(plan.flow.getFunction());
  std::vector<PackedArena> packed;
  for (Arena &arena : formArenas(plan)) {
    FailureOr<Layout> layout = arena.isStatic() ? layOutStatic(arena, options)
                                                : layOutDynamic(arena, options);
    if (succeeded(layout) && layout->getLargestNumber() <= maxSize) {
      packed.push_back({std::move(arena), std::move(*layout)});
      continue;
    }
    for (const Slot *slot : arena.slots)
      plan.reject(*slot,
                  {"its arena would be larger than an index can address", ""});
  }
  return packed;
}

static LogicalResult verifyLayout(const PackedArena &packed) {
  const auto &[arena, layout] = packed;
  if (std::optional<std::string> fault = packing::verify(
          layout.buffers, layout.plan.offsets, layout.plan.height))
    return emitError(arena.getExample().getLoc())
           << "internal error: the plan of this arena is wrong: " << *fault;
  return success();
}

namespace {
/// Plans callees first, so that what they hand up is planned in their callers.
class ModulePlanner {
public:
  ModulePlanner(ModuleOp module, const PlanPassOptions &options,
                PlanReport &report)
      : module(module), options(options), report(report) {}

  LogicalResult run() {
    RunTimeChecksScope checks(module);
    buffers.emplace(module);
    if (failed(takeLimits()))
      return failure();
    std::vector<FreeGroup> groups = findFreeGroups(*buffers);
    if (report.isWanted())
      listNotImported(groups);
    if (options.arenas && takeOverFrees(groups))
      buffers.emplace(module);
    callees.emplace(buffers->getCalls());
    for (Calls::Node *node : buffers->getCalls().getBottomUpOrder()) {
      if (!node->isDeviceCode && failed(planFunction(*node)))
        return failure();
      callees->notePlanned(*node);
    }
    return success();
  }

private:
  void listNotImported(ArrayRef<FreeGroup> groups) {
    for (const FreeGroup &group : groups)
      for (Operation *op : group.allocations)
        if (!isa<AllocOp>(op))
          report.addNotImported(op, findImportObstacle(group).value_or(
                                        Obstacle{"it was not imported", ""}));
  }

  /// Buffers are held to their limit first, while no arena passes for one.
  LogicalResult takeLimits() {
    limits = Limits::take(module, buffers->getCalls(), options);
    if (failed(limits) || !limits->limitsBuffers())
      return limits;
    bool fits = true;
    CalleeEffects effects(buffers->getCalls());
    for (Calls::Node *node : buffers->getCalls().getBottomUpOrder())
      if (std::optional<Limit> limit = limits->getBufferLimit(node->function))
        fits &= node->isDeviceCode ||
                succeeded(enforceBufferLimit(buffers->getFlow(node), effects,
                                             *limit));
    buffers.emplace(module);
    return success(fits);
  }

  /// A caller checks only its own workspace, and buffers before any is planned.
  bool hasOwnLimit(const Calls::Node &node) const {
    std::optional<Limit> own = limits->getWorkspaceLimit(node.function);
    auto isLooser = [&](const Calls::Node *caller) {
      std::optional<Limit> other = limits->getWorkspaceLimit(caller->function);
      return !other || other->bytes > own->bytes;
    };
    return limits->getBufferLimit(node.function) ||
           (own && llvm::any_of(node.callers, isLooser));
  }

  LogicalResult planFunction(Calls::Node &node) {
    std::optional<FunctionPlan> current;
    auto analyse = [&](bool hasChanged) {
      current.emplace(hasChanged ? buffers->refresh(node.function)
                                 : buffers->getFlow(&node),
                      *callees, options);
      current->checksOwnLimit = hasOwnLimit(node);
    };
    analyse(hasChangedCallee.contains(&node));
    Refusals refusals;
    if (options.arenas && rotateSlots(*current, refusals))
      analyse(/*hasChanged=*/true);
    bool takesWorkspace = current->takesWorkspace;
    if (takesWorkspace && failed(verifyCallerWorkspace(node, &symbols)))
      return failure();
    bool handsUp = !findCallerObstacle(*current, node);
    unsigned oldArguments = node.function.getNumArguments();
    if (options.arenas && handUpResults(*current, node, refusals))
      analyse(/*hasChanged=*/true);

    FunctionPlan &plan = *current;
    packing::Options packerOptions;
    packerOptions.effort = options.effort;
    std::vector<PackedArena> packed = packArenas(plan, packerOptions);
    for (UnplannedBuffer &buffer : plan.unplanned)
      buffer.obstacle = refusals.lookup_or(buffer.allocation, buffer.obstacle);
    std::vector<ReusedResult> reused;
    if (options.reuseResults && !takesWorkspace)
      reused = reuseResults(plan, packed, packerOptions);
    std::optional<Workspace> workspace;
    if (limits->limitsWorkspace())
      workspace.emplace(plan, packed, workspaceNeeds);
    BitVector forCallers = findArenasForCallers(plan, packed);
    FailureOr<SmallVector<ArenaAllocation>> arenas =
        createArenas(plan, packed, reused, workspace);
    if (failed(arenas))
      return failure();

    for (auto [index, arena] : llvm::enumerate(*arenas)) {
      bool isHandedUp =
          handsUp && forCallers[index] && succeeded(handUp(arena, node));
      if (workspace && (isHandedUp || takesWorkspace))
        workspace->handUp(index);
    }
    if (workspace)
      workspaceNeeds[node.function] = workspace->getNeeds();
    if (takesWorkspace) {
      takeWorkspaceFromCaller(node, *arenas);
      warnOfOwnAllocations(node);
    }
    // Nothing else that planning does makes a summary untrue.
    if (node.function.getNumArguments() != oldArguments || !reused.empty()) {
      buffers->refresh(node.function);
      hasChangedCallee.insert_range(node.callers);
    }
    return success();
  }

  FailureOr<SmallVector<ArenaAllocation>>
  createArenas(FunctionPlan &plan, ArrayRef<PackedArena> arenas,
               ArrayRef<ReusedResult> reused,
               std::optional<Workspace> &workspace) {
    std::optional<Limit> limit =
        limits->getWorkspaceLimit(plan.flow.getFunction());
    if (limit && failed(workspace->fit(*limit, options.effort)))
      return failure();
    for (const PackedArena &packed : arenas) {
      if (failed(verifyLayout(packed)))
        return failure();
      report.addArena(packed.arena, packed.layout);
    }
    for (const ReusedResult &result : reused) {
      if (failed(verifyLayout(result.packed)))
        return failure();
      report.addArena(result.packed.arena, result.packed.layout,
                      result.allocation);
    }
    for (const UnplannedBuffer &buffer : plan.unplanned)
      report.addUnplanned(buffer.allocation, buffer.obstacle);

    ArenaRewriter rewriter(plan);
    SmallVector<ArenaAllocation> allocations = rewriter.add(arenas);
    for (const ReusedResult &result : reused)
      rewriter.add(result);
    if (limit)
      workspace->addRunTimeChecks(*limit, allocations);
    rewriter.finish();
    return allocations;
  }

  ModuleOp module;
  const PlanPassOptions &options;
  PlanReport &report;
  std::optional<ModuleBuffers> buffers;
  std::optional<CalleeEffects> callees;
  SymbolTableCollection symbols;
  FailureOr<Limits> limits;
  DenseMap<Operation *, WorkspaceNeeds> workspaceNeeds;
  DenseSet<const Calls::Node *> hasChangedCallee;
};

struct PlanPass : mlir::devmem::impl::PlanPassBase<PlanPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(verifyNesting(getOperation())))
      return signalPassFailure();
    ModuleOp module = getOperation();
    PlanPassOptions options{alignment,         arenas,        maxBufferBytes,
                            maxWorkspaceBytes, effort,        acrossCalls,
                            acrossIterations,  dynamicShapes, inPlace,
                            reuseResults,      report};
    PlanReport planReport(report);
    if (effort > packing::kMaxEffort) {
      emitError(module.getLoc())
          << "option 'effort' must be at most " << packing::kMaxEffort
          << ", but is " << effort.getValue();
      return signalPassFailure();
    }
    if (failed(verifyAlignmentOption(module, alignment)) ||
        failed(planReport.verifyFileName(module.getLoc())) ||
        failed(ModulePlanner(module, options, planReport).run()) ||
        failed(planReport.write(module.getLoc())))
      signalPassFailure();
  }
};
} // namespace
