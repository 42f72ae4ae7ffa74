//===- AccessIndex.cpp - Who touches each buffer, in order ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "AccessIndex.h"

#include "Interfaces/Queries.h"

using namespace mlir;
using namespace mlir::devmem;

/// A longer chain of views counts as an access, so that no pass rebuilds it.
static constexpr unsigned kMaxViewDepth = 16;

const AccessIndex::History &AccessIndex::get(Value buffer) {
  auto [entry, isNew] = histories.try_emplace(buffer);
  History &history = entry->second;
  if (!isNew)
    return history;
  Block *block = buffer.getParentBlock();
  // A layout may leave gaps between its elements, which a cast can reach.
  auto type = dyn_cast<MemRefType>(buffer.getType());
  SmallVector<std::tuple<Value, unsigned, bool>> pending = {
      {buffer, 0, type && type.getLayout().isIdentity()}};
  while (!pending.empty()) {
    auto [value, depth, seesAll] = pending.pop_back_val();
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      std::optional<BufferAlias> view = matchView(user);
      if (view && view->kind < AliasKind::Shifted &&
          user->getBlock() == block && depth < kMaxViewDepth) {
        history.views.push_back(user);
        pending.emplace_back(view->value, depth + 1,
                             seesAll && view->kind < AliasKind::Part);
        continue;
      }
      Operation *step = block->findAncestorOpInBlock(*user);
      history.accesses.push_back(
          {&use, step, getPosition(step), getEffect(use), seesAll});
    }
  }
  llvm::sort(history.accesses, [&](const Access &a, const Access &b) {
    if (a.position == b.position && a.step && b.step && a.step != b.step)
      return a.step->isBeforeInBlock(b.step);
    auto getKey = [&](const Access &access) {
      return std::tuple(access.position, !access.step, access.isWrite(),
                        getPosition(access.getOp()),
                        access.operand->getOperandNumber());
    };
    return getKey(a) < getKey(b);
  });
  return history;
}

Span AccessIndex::getSpan(Operation *op) const {
  const ProgramOrder &order = flow.getOrder();
  return changedSpans.lookup_or(op, order.contains(op) ? order.getSpan(op)
                                                       : Span());
}

Value AccessIndex::getAliasClass(Value value) {
  if (classes.empty()) {
    classes.insert(Value());
    for (Value member : flow.getValues()) {
      classes.insert(member);
      for (Value source : flow.getSources(member))
        classes.unionSets(member, source);
      Origin origin = flow.getOrigin(member);
      bool isOwn = (origin == Origin::Allocation || origin == Origin::Stack) &&
                   !hasAny(flow.getFacts(member).fate, Fate::Hidden);
      if (origin != Origin::None && !isOwn)
        classes.unionSets(Value(), member);
    }
  }
  return classes.isEquivalent(value, Value()) ? Value()
                                              : classes.getLeaderValue(value);
}

void AccessIndex::forget(Operation *op) {
  op->walk([&](Operation *inner) {
    for (Value value :
         llvm::concat<Value>(inner->getOperands(), inner->getResults()))
      if (isBuffer(value))
        histories.erase(getViewedBuffer(value));
  });
}

void AccessIndex::moveBefore(Operation *op, Operation *next) {
  forget(op);
  op->moveBefore(next);
  unsigned position = getPosition(next);
  changedSpans[op] = {position, position};
}

void AccessIndex::erase(Operation *op) {
  forget(op);
  // A new op may get the address of one of these.
  op->walk([&](Operation *inner) { changedSpans[inner] = {}; });
  op->erase();
}

void AccessIndex::replace(Operation *op, Operation *successor) {
  Span span = getSpan(op);
  erase(op);
  changedSpans[successor] = span;
}
