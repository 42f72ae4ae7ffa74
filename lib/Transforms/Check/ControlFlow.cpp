//===- ControlFlow.cpp - Branches and regions -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Checker.h"

#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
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

/// One for each of the branch's successors or regions. Exactly one holds.
SmallVector<Condition> Checker::getBranchConditions(Operation *branch,
                                                    unsigned ways) {
  auto [operands, set, cases] = BufferOpInterface(branch).getBranchSelector();
  if (ways == 2 && !cases && (set || !operands.empty())) {
    Condition flag = set ? evaluate(set, operands) : getFlag(operands[0]);
    return {flag, !flag};
  }
  SmallVector<Condition> conditions(ways);
  Condition rest = Condition::always();
  for (unsigned index = 1; index < ways; ++index) {
    Condition taken = cases ? compare(arith::CmpIPredicate::eq, operands[0],
                                      (*cases)[index - 1])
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
    for (auto [index, taken] :
         llvm::enumerate(getBranchConditions(last, last->getNumSuccessors()))) {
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

bool Checker::visitStructured(Operation *op) {
  if (std::optional<CountedLoop> loop = matchCountedLoop(op)) {
    visitCountedLoop(op, *loop);
    return true;
  }
  if (isa<scf::WhileOp>(op)) {
    visitWhile(op);
    return true;
  }
  if (!runsOneArm(op) && !runsOnce(op))
    return false;
  Condition path = heap.path;
  Edges exits;
  for (auto [region, taken] : llvm::zip(
           op->getRegions(), getBranchConditions(op, op->getNumRegions()))) {
    heap.path = path & taken;
    llvm::append_range(exits, visit(region, {}));
  }
  merge(op->getResults(), exits);
  return true;
}

/// Regions that run at a time, and a number of times, that is not known.
void Checker::visitOpaqueRegions(Operation *op) {
  BufferRegionOpInterface regions(op);
  llvm::SaveAndRestore innerSide(
      side, getSide(isFutureKernel(op) ? Executor::Kernel
                                       : regions.getRegionExecutor(),
                    side));
  bool isTask = isa<async::ExecuteOp>(op);
  SmallVector<LoopCounter, 1> counters = regions.getLoopCounters();
  bool repeats = isa<LoopLikeOpInterface>(op) ||
                 regions.getRegionExecution() == Execution::Loop;
  for (Region &region : op->getRegions()) {
    Condition runs =
        regions.alwaysRunsRegion(region) || isa<linalg::LinalgOp>(op)
            ? Condition::always()
            : heap.conditions.createChoice();
    for (const LoopCounter &counter : counters)
      runs &= hasIterations(counter);
    Condition after = heap.path & !runs;
    heap.path &= runs;
    Loop loop = enterLoop({}, {}, repeats ? Severity::Warning : Severity::None);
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
