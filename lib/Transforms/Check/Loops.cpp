//===- Loops.cpp - What one iteration leaves to the next ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Checker.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::check;

/// Makes `arguments`, which have their initial values, those of any iteration.
/// `fedBack` are their next values, if known. `repeats` is `None` if there is
/// no second iteration.
Checker::Loop Checker::enterLoop(ValueRange arguments, ValueRange fedBack,
                                 Severity repeats) {
  Loop loop;
  loop.repeats = repeats;
  loop.firstObject = heap.getObjects().size();
  loop.firstFree = heap.getFrees().size();
  loop.firstRelease = heap.getReleases().size();
  if (repeats == Severity::None)
    return loop;
  ++heap.loopsEntered;

  auto changes = [&](size_t index) {
    return fedBack.empty() || fedBack[index] != arguments[index];
  };
  for (auto [index, argument] : llvm::enumerate(arguments)) {
    // Any integer may be an address in a later iteration.
    if (!changes(index) || !(heap.isFollowed(argument) ||
                             argument.getType().isSignlessInteger(64)))
      continue;
    if (loop.carried.empty())
      loop.isFirst = heap.conditions.createChoice();
    Reference initial = heap.resolve(argument);
    Object &later = heap.create(argument);
    later.keepsUses = true;
    SmallVector<Target> targets{{&later, !loop.isFirst}};
    for (Target target : initial) {
      // Earlier iterations may have done anything with it.
      heap.release(*target.object, heap.path & target.when & !loop.isFirst);
      target.when &= loop.isFirst;
      targets.push_back(target);
    }
    heap.bind(argument, targets);
    loop.carried.push_back({unsigned(index), &later, std::move(initial)});
  }
  loop.firstRelease = heap.getReleases().size();
  for (auto [index, argument] : llvm::enumerate(arguments))
    if (changes(index) && argument.getType().isInteger(1))
      flags[argument] = loop.carried.empty() ? heap.conditions.createChoice()
                                             : heap.conditions.createTrusted();
  return loop;
}

/// Finds what goes wrong when the next iteration gets `next`.
void Checker::checkCarried(const Loop &loop, const Loop::Carried &carried,
                           ArrayRef<Value> next) {
  Object &later = *carried.object;
  Condition laterPath = heap.path & !loop.isFirst;
  if (laterPath.implies(later.freed))
    for (const Target &target : carried.initial)
      if ((heap.path & loop.isFirst & target.when)
              .implies(target.object->freed))
        target.object->freed |= heap.path & target.when;

  Value passed = next[carried.index];
  Object *object =
      passed && heap.isFollowed(passed) ? heap.resolveOne(passed) : nullptr;
  if (!object || heap.path.isTrusted())
    return;
  if (heap.path.implies(object->freed)) {
    for (const Use &use : later.uses)
      if (use.op && laterPath.implies(use.when))
        heap.report(loop.repeats, use.op, object,
                    describeStaleUse(*object) + " in the next iteration",
                    heap.path);
    for (const Free *free : later.frees)
      if (laterPath.implies(free->when))
        heap.report(loop.repeats, free->site, object,
                    describeSecondFree(*object) + " in the next iteration",
                    heap.path);
    return;
  }

  auto isReleased = [&](const Object &candidate) {
    return !(candidate.released & heap.path).isNever();
  };
  if (!object->isOwned || object->id < loop.firstObject ||
      isReleased(*object) || isReleased(later))
    return;
  heap.conditions.spend(next.size());
  for (auto [index, other] : llvm::enumerate(next))
    if (other && index != carried.index && heap.isFollowed(other))
      for (const Target &target : heap.resolve(other))
        if (target.object == object || target.object == &later)
          return;
  heap.reportLeak(loop.repeats, *object,
                  "the next iteration drops the memory without freeing it");
}

/// The current path goes on to another iteration, which gets `next`.
void Checker::closeIteration(const Loop &loop, ArrayRef<Value> next) {
  if (heap.path.isNever())
    return;
  ArrayRef<Object *> releases =
      heap.getReleases().drop_front(loop.firstRelease);
  heap.conditions.spend(releases.size() / 16);
  if (loop.repeats != Severity::None) {
    for (const Free &free : llvm::drop_begin(heap.getFrees(), loop.firstFree))
      if (free.object->id < loop.firstObject && !free.when.isTrusted() &&
          heap.path.implies(free.when))
        heap.report(loop.repeats, free.site, free.object,
                    describeSecondFree(*free.object) +
                        ": every iteration of the loop does this");
    for (const Loop::Carried &carried : loop.carried)
      checkCarried(loop, carried, next);
  }
  // It may be another iteration that releases an object from outside the loop.
  for (Object *object : releases)
    if (object->id < loop.firstObject &&
        !(object->released & heap.path).isNever())
      object->released = Condition::always();
}

/// The executions that take the edge are followed no further: those that leave
/// the loop stand for them.
void Checker::takeBackEdge(const Loop &loop, const Edge &edge) {
  heap.path = edge.when;
  closeIteration(loop, edge.values);
  for (Value value : edge.values)
    if (value && heap.isFollowed(value))
      for (const Target &target : heap.resolve(value))
        heap.release(*target.object, target.object->id < loop.firstObject
                                         ? Condition::always()
                                         : heap.path & target.when);
  heap.conditions.spend((heap.getObjects().size() - loop.firstObject) / 16);
  for (Object &object : llvm::drop_begin(heap.getObjects(), loop.firstObject))
    if (object.isOwned && !(object.exists & heap.path).implies(object.released))
      object.outOfScope |= heap.path;
}

Condition Checker::hasIterations(const LoopCounter &counter) {
  if (!counter.lower.value || !counter.upper.value)
    return heap.conditions.createChoice();
  return compare(counter.isUnsigned ? arith::CmpIPredicate::ult
                                    : arith::CmpIPredicate::slt,
                 counter.lower.value, counter.upper.value);
}

/// The visited iteration is the last.
void Checker::visitCountedLoop(Operation *op, const CountedLoop &counted) {
  auto [counter, initial, carried] = counted;
  OpFoldResult lower = counter.lower.value;
  Condition runs = hasIterations(counter);
  Severity repeats = Severity::Warning;
  std::optional<int64_t> from = getConstant(lower),
                         to = getConstant(counter.upper.value),
                         stride = getConstant(counter.step);
  if (from && to && stride && *from >= 0 && *to >= 0 && *stride > 0)
    repeats = *to - *from > *stride ? Severity::Error : Severity::None;

  Edge skip{heap.path & !runs, llvm::to_vector<2>(initial)};
  merge(carried, Edge{heap.path & runs, skip.values});
  Loop loop =
      enterLoop(carried,
                carried.empty() ? ValueRange()
                                : op->getRegion(0).front().back().getOperands(),
                repeats);
  // Programs tell the first iteration, whose buffer is borrowed, by its number.
  if (lower && !loop.carried.empty()) {
    comparisons[getKey(arith::CmpIPredicate::eq, lower, counter.variable)] =
        loop.isFirst;
    for (auto less : {arith::CmpIPredicate::slt, arith::CmpIPredicate::ult})
      comparisons[getKey(less, lower, counter.variable)] = !loop.isFirst;
  }
  Edge last = visit(op->getRegion(0), {}).front();
  closeIteration(loop, last.values);

  // What only some iterations pass on, a later one may free.
  for (const Loop::Carried &slot : loop.carried) {
    if (!heap.isFollowed(last.values[slot.index]))
      continue;
    for (const Target &target : heap.resolve(last.values[slot.index]))
      if (target.object->id >= loop.firstObject
              ? !last.when.implies(target.when)
              : !(target.when & last.when & !loop.isFirst).isNever())
        heap.release(*target.object, Condition::always());
  }
  if (repeats == Severity::Error && !loop.carried.empty())
    last.when &= !loop.isFirst;
  merge(op->getResults(), {skip, last});
}

void Checker::visitWhile(Operation *op) {
  auto whileOp = cast<scf::WhileOp>(op);
  merge(whileOp.getBeforeArguments(),
        Edge{heap.path, llvm::to_vector<2>(ValueRange(whileOp.getInits()))});
  Loop loop = enterLoop(whileOp.getBeforeArguments());
  Edge test = visit(whileOp.getBefore(), {}).front();
  Condition repeats = getFlag(test.values.front());
  // The rest of the function is under this choice, and is not to be trusted.
  if (repeats.isTrusted())
    repeats = heap.conditions.createChoice();
  test.values.erase(test.values.begin());
  Edge again{test.when & repeats, test.values};
  takeBackEdge(loop, visit(whileOp.getAfter(), again).front());
  merge(op->getResults(), Edge{test.when & !repeats, test.values});
}
