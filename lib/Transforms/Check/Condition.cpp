//===- Condition.cpp - Boolean functions of a program's choices -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Condition.h"

#include <algorithm>

using namespace mlir::devmem::check;

static constexpr unsigned kLargeSize = 512;
/// Bounds the stack.
static constexpr unsigned kMaxDepth = 4096;

Condition Condition::select(Condition test, Condition then,
                            Condition otherwise) {
  if (test.id <= 1)
    return test.id ? then : otherwise;
  return {test.table, test.table->select(test.id, then.id, otherwise.id, 0)};
}

bool Condition::isTrusted() const {
  return table && table->nodes[id].isTrusted;
}

bool Condition::isLarge() const {
  return table && table->nodes[id].size >= kLargeSize;
}

Condition ConditionTable::create(bool isTrusted) {
  return {this, getNode(2 * ++numChoices + isTrusted, 1, 0)};
}

unsigned ConditionTable::getNode(unsigned choice, unsigned then,
                                 unsigned otherwise) {
  if (then == otherwise)
    return then;
  auto [entry, isNew] =
      nodeIds.try_emplace({choice, then, otherwise}, nodes.size());
  if (isNew) {
    Node left = nodes[then], right = nodes[otherwise];
    uint16_t size = std::min(1u + left.size + right.size, kLargeSize);
    nodes.push_back({choice, then, otherwise, size,
                     choice % 2 || left.isTrusted || right.isTrusted});
  }
  return entry->second;
}

unsigned ConditionTable::select(unsigned test, unsigned then,
                                unsigned otherwise, unsigned depth) {
  if (test <= 1)
    return test ? then : otherwise;
  then = then == test ? 1 : then;
  otherwise = otherwise == test ? 0 : otherwise;
  if (then == otherwise)
    return then;
  if (then == 1 && otherwise == 0)
    return test;
  if (auto known = selections.find({test, then, otherwise});
      known != selections.end())
    return known->second;
  spend(1);
  exhausted |= depth > kMaxDepth;
  if (exhausted)
    return 0;

  unsigned choice = std::max(
      {nodes[test].choice, nodes[then].choice, nodes[otherwise].choice});
  auto selectGiven = [&](unsigned Node::*side) {
    auto given = [&](unsigned id) {
      return nodes[id].choice == choice ? nodes[id].*side : id;
    };
    return select(given(test), given(then), given(otherwise), depth + 1);
  };
  unsigned ifSet = selectGiven(&Node::then);
  unsigned result = getNode(choice, ifSet, selectGiven(&Node::otherwise));
  selections[{test, then, otherwise}] = result;
  return result;
}
