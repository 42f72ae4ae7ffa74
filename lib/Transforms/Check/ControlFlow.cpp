//===- ControlFlow.cpp - Branches and regions -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Checker.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/IntegerSet.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::check;

/// What each op adds to the budget of steps.
static constexpr int64_t kStepsPerOp = 64;

LogicalResult Checker::run() {
  enterFunction();
  Edges exits = visit(function.getFunctionBody(), {});
  if (!heap.conditions.isExhausted())
    leaveFunction(exits);
  heap.softenImportErrors();
  if (heap.missesExecutions || heap.conditions.isExhausted())
    module.summaries.erase(function);
  return failure(heap.conditions.isExhausted());
}

void Checker::mergeValue(Value value,
                         ArrayRef<std::pair<Condition, Value>> sources) {
  Type type = value.getType();
  if (type.isInteger(1)) {
    Condition flag;
    for (auto [when, source] : sources)
      flag |= when & (source ? getFlag(source) : getFlag(value));
    return setFlag(value, flag);
  }
  if (isFuture(type)) {
    SmallVector<Value> futures;
    for (auto [when, source] : sources)
      futures.push_back(source ? source : value);
    Clock clock = getClock(futures);
    clocks[value] = std::move(clock);
    return;
  }
  SmallVector<Target> targets;
  for (auto [when, source] : sources) {
    if (!source || !heap.isFollowed(source))
      continue;
    for (Target target : heap.resolve(source)) {
      target.when &= when;
      targets.push_back(target);
    }
  }
  if (!targets.empty())
    heap.bind(value, targets);
}

/// Continues from all of `edges`, which define `values`.
void Checker::merge(ValueRange values, ArrayRef<Edge> edges) {
  heap.path = {};
  SmallVector<const Edge *> taken;
  for (const Edge &edge : edges) {
    heap.path |= edge.when;
    if (!edge.when.isNever())
      taken.push_back(&edge);
  }
  for (auto [index, value] : llvm::enumerate(values)) {
    SmallVector<std::pair<Condition, Value>> sources;
    for (const Edge *edge : taken)
      sources.emplace_back(taken.size() == 1 ? Condition::always() : edge->when,
                           index < edge->values.size() ? edge->values[index]
                                                       : Value());
    mergeValue(value, sources);
  }
}

/// Visits the ops of `block`, but for a terminator that only passes values on.
void Checker::visitBody(Block &block) {
  for (Operation &op : block) {
    if (heap.path.isNever() || heap.conditions.isExhausted())
      return;
    heap.conditions.allow(kStepsPerOp);
    if (&op != &block.back() || !op.hasTrait<OpTrait::IsTerminator>() ||
        op.getNumRegions() || isa<CallOpInterface>(op))
      visit(&op);
  }
}

/// Returns the edges that leave `region`. Without `entries`, it starts from the
/// current path, with its arguments as they are.
Checker::Edges Checker::visit(Region &region, ArrayRef<Edge> entries) {
  if (!entries.empty())
    merge(region.getArguments(), entries);
  if (region.empty() || region.front().empty())
    return {{heap.path, {}}};
  if (!region.hasOneBlock())
    return visitBlocks(region);
  visitBody(region.front());
  Operation *last = &region.front().back();
  if (!last->hasTrait<OpTrait::IsTerminator>())
    return {{heap.path, {}}};
  return {
      {heap.path, llvm::to_vector<2>(ValueRange(last->getOperands())), last}};
}

/// One for each successor, and exactly one of them holds.
SmallVector<Condition> Checker::getBranchConditions(Operation *branch) {
  if (isa<cf::CondBranchOp, LLVM::CondBrOp>(branch)) {
    Condition flag = getFlag(branch->getOperand(0));
    return {flag, !flag};
  }
  // A switch's first successor is its default.
  SmallVector<Condition> conditions(branch->getNumSuccessors());
  auto switchOp = dyn_cast<cf::SwitchOp>(branch);
  Condition rest = Condition::always();
  for (unsigned index = 1; index < conditions.size(); ++index) {
    Condition taken =
        switchOp && switchOp.getCaseValues()
            ? compare(
                  arith::CmpIPredicate::eq, switchOp.getFlag(),
                  switchOp.getCaseValues()->getValues<Attribute>()[index - 1])
            : heap.conditions.createChoice();
    conditions[index] = rest & taken;
    rest &= !taken;
  }
  conditions.front() = rest;
  return conditions;
}

Checker::Edges Checker::visitBlocks(Region &region) {
  llvm::ReversePostOrderTraversal<Block *> order(&region.front());
  DominanceInfo dominance;
  DenseSet<Block *> seen, headers;
  for (Block *block : order) {
    seen.insert(block);
    for (Block *successor : block->getSuccessors()) {
      if (!seen.contains(successor))
        continue;
      headers.insert(successor);
      heap.missesExecutions |= !dominance.dominates(successor, block);
    }
  }

  DenseMap<Block *, Edges> entries;
  DenseMap<Block *, Loop> loops;
  Edges exits;
  for (Block *block : order) {
    if (!block->isEntryBlock())
      merge(block->getArguments(), entries.lookup(block));
    if (headers.contains(block))
      loops[block] = enterLoop(block->getArguments());
    visitBody(*block);
    if (heap.path.isNever() || block->empty() ||
        isa<LLVM::UnreachableOp>(block->back()))
      continue;
    Operation *last = &block->back();
    if (!last->getNumSuccessors()) {
      exits.push_back({heap.path,
                       llvm::to_vector<2>(ValueRange(last->getOperands())),
                       last});
      continue;
    }
    auto branch = dyn_cast<BranchOpInterface>(last);
    if (!branch)
      visitOperands(last);
    Condition path = heap.path;
    for (auto [index, taken] : llvm::enumerate(getBranchConditions(last))) {
      Edge edge{path & taken, {}, last};
      Block *successor = last->getSuccessor(index);
      for (unsigned i = 0; i < successor->getNumArguments(); ++i)
        edge.values.push_back(branch ? branch.getSuccessorOperands(index)[i]
                                     : Value());
      if (auto loop = loops.find(successor); loop != loops.end())
        takeBackEdge(loop->second, edge);
      else
        entries[successor].push_back(std::move(edge));
    }
  }
  return exits;
}

void Checker::visitArms(Operation *op,
                        ArrayRef<std::pair<Region *, Condition>> arms) {
  Condition path = heap.path;
  Edges exits;
  for (auto [region, taken] : arms) {
    heap.path = path & taken;
    llvm::append_range(exits, visit(*region, {}));
  }
  merge(op->getResults(), exits);
}

/// Null unless the bound is one constant or one value.
static OpFoldResult getSimpleBound(affine::AffineBound bound) {
  AffineMap map = bound.getMap();
  if (map.isSingleConstant())
    return Builder(map.getContext())
        .getIndexAttr(map.getSingleConstantResult());
  if (map.getNumResults() == 1 && map.getNumInputs() == 1 &&
      isa<AffineDimExpr, AffineSymbolExpr>(map.getResult(0)))
    return bound.getOperand(0);
  return {};
}

bool Checker::visitStructured(Operation *op) {
  Builder builder(op->getContext());
  if (isa<scf::IfOp, affine::AffineIfOp>(op)) {
    auto affineIf = dyn_cast<affine::AffineIfOp>(op);
    Condition flag = affineIf
                         ? evaluate(affineIf.getIntegerSet(), op->getOperands())
                         : getFlag(op->getOperand(0));
    visitArms(op, {{&op->getRegion(0), flag}, {&op->getRegion(1), !flag}});
  } else if (isa<scf::ExecuteRegionOp, memref::AllocaScopeOp>(op)) {
    visitArms(op, {{&op->getRegion(0), Condition::always()}});
  } else if (auto switchOp = dyn_cast<scf::IndexSwitchOp>(op)) {
    SmallVector<std::pair<Region *, Condition>> arms;
    Condition rest = Condition::always();
    for (auto [value, region] :
         llvm::zip(switchOp.getCases(), switchOp.getCaseRegions())) {
      Condition taken = compare(arith::CmpIPredicate::eq, switchOp.getArg(),
                                builder.getIndexAttr(value));
      arms.emplace_back(&region, rest & taken);
      rest &= !taken;
    }
    arms.emplace_back(&switchOp.getDefaultRegion(), rest);
    visitArms(op, arms);
  } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
    visitCountedLoop(op, loop.getLowerBound(), loop.getUpperBound(),
                     loop.getStep(), loop.getInitArgs());
  } else if (auto loop = dyn_cast<affine::AffineForOp>(op)) {
    visitCountedLoop(op, getSimpleBound(loop.getLowerBound()),
                     getSimpleBound(loop.getUpperBound()), loop.getStepAttr(),
                     loop.getInits());
  } else if (isa<scf::WhileOp>(op)) {
    visitWhile(op);
  } else {
    return false;
  }
  return true;
}

/// Who runs the regions of `op`, when `outer` runs the op.
static Side getInnerSide(Operation *op, Side outer) {
  if (isa<gpu::LaunchOp>(op))
    return Side::Kernel;
  // A loop with a mapping is a kernel that is yet to be outlined.
  StringRef name = op->getName().getStringRef();
  if (isa<scf::ParallelOp, scf::ForallOp>(op) && op->hasAttr("mapping"))
    return Side::Anywhere;
  if (name == "omp.target" || name.starts_with("acc.") || !op->isRegistered())
    return Side::Anywhere;
  if (isa<scf::ParallelOp, scf::ForallOp, affine::AffineParallelOp,
          linalg::LinalgOp>(op))
    return getParallelSide(outer);
  return outer;
}

/// Regions that run at a time, and a number of times, that is not known.
void Checker::visitOpaqueRegions(Operation *op) {
  llvm::SaveAndRestore innerSide(side, getInnerSide(op, side));
  bool isTask = isa<async::ExecuteOp>(op);
  bool alwaysRuns = isTask || isa<gpu::LaunchOp, linalg::LinalgOp>(op);
  SmallVector<OpFoldResult> lowerBounds, upperBounds;
  if (isa<scf::ParallelOp, scf::ForallOp>(op)) {
    lowerBounds = *cast<LoopLikeOpInterface>(op).getLoopLowerBounds();
    upperBounds = *cast<LoopLikeOpInterface>(op).getLoopUpperBounds();
  }
  for (Region &region : op->getRegions()) {
    Condition runs =
        alwaysRuns ? Condition::always() : heap.conditions.createChoice();
    for (auto [lower, upper] : llvm::zip(lowerBounds, upperBounds))
      runs &= compare(arith::CmpIPredicate::slt, lower, upper);
    Condition after = heap.path & !runs;
    heap.path &= runs;
    Loop loop = enterLoop({}, {},
                          isa<LoopLikeOpInterface>(op) ? Severity::Warning
                                                       : Severity::None);
    for (const Edge &exit : visit(region, {})) {
      heap.path = exit.when;
      after |= exit.when;
      if (exit.op && !exit.op->getNumRegions())
        visit(exit.op);
      closeIteration(loop, {});
    }
    heap.path = after;
    // What the region frees is not known to be freed by the time of a later op.
    for (const Free &free : llvm::drop_begin(heap.getFrees(), loop.firstFree))
      if (free.object->id < loop.firstObject)
        free.object->freed &= isTask ? heap.conditions.createChoice()
                                     : heap.conditions.createTrusted();
  }
}
