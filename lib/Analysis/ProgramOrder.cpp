//===- ProgramOrder.cpp - A function as a line of positions ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Analysis/ProgramOrder.h"

#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"

using namespace mlir;
using namespace mlir::devmem;

ProgramOrder::ProgramOrder(Operation *function) {
  for (Region &region : function->getRegions())
    number(region, /*loop=*/nullptr, /*reachable=*/true);
}

void ProgramOrder::number(Operation *op, const Loop *loop, bool reachable) {
  Span span{nextPosition(), nextPosition()};
  opAtPosition.push_back(op);
  if (op->getNumRegions()) {
    Loop *own = nullptr;
    Execution kind = getExecution(op);
    if (kind == Execution::Loop || kind == Execution::Concurrent)
      loop = own = &loops.emplace_back(Loop{{}, {}, loop, op, nullptr});
    for (Region &region : op->getRegions())
      number(region, loop, reachable);
    span.last = nextPosition();
    opAtPosition.push_back(op);
    if (own) {
      own->iteration = {span.first + 1, span.last - 1};
      own->extent = span;
    }
  }
  opSpans[op] = span;
}

void ProgramOrder::number(Block *block, const Loop *loop, bool reachable) {
  unsigned first = nextPosition();
  opAtPosition.push_back(nullptr);
  for (Operation &op : *block)
    number(&op, loop, reachable);
  blocks[block] = {{first, nextPosition() - 1}, loop, reachable};
}

void ProgramOrder::number(Region &region, const Loop *loop, bool reachable) {
  if (region.empty())
    return;
  Block *entry = &region.front();
  if (region.hasOneBlock())
    return number(entry, loop, reachable);

  // Each cycle is kept together, with dominators first.
  DenseMap<Block *, unsigned> rank;
  for (Block *block : llvm::ReversePostOrderTraversal<Block *>(entry))
    rank.try_emplace(block, rank.size());
  std::vector<std::pair<std::vector<Block *>, bool>> components;
  for (auto it = llvm::scc_begin(entry); !it.isAtEnd(); ++it)
    components.emplace_back(*it, it.hasCycle());

  for (auto &[members, isCycle] : llvm::reverse(components)) {
    if (!isCycle) {
      number(members.front(), loop, reachable);
      continue;
    }
    llvm::sort(members,
               [&](Block *a, Block *b) { return rank.at(a) < rank.at(b); });
    // A position of its own, so that a cycle is more than its only block.
    unsigned first = nextPosition();
    opAtPosition.push_back(nullptr);
    SmallVector<Loop *> cycle;
    for (Block *block : members) {
      Loop &own = loops.emplace_back(Loop{{}, {}, loop, nullptr, &region});
      number(block, &own, reachable);
      own.iteration = getSpan(block);
      cycle.push_back(&own);
    }
    for (Loop *own : cycle)
      own->extent = {first, nextPosition() - 1};
  }
  for (Block &block : region)
    if (!rank.contains(&block))
      number(&block, loop, /*reachable=*/false);
  regionEnds[&region] = nextPosition() - 1;
}

unsigned ProgramOrder::getDefinition(Value value) const {
  if (Operation *op = value.getDefiningOp())
    return getSpan(op).last;
  return getSpan(value.getParentBlock()).first;
}

Span ProgramOrder::getUseSpan(Value value, Operation *user) const {
  Span span = getSpan(user);
  unsigned definition = getDefinition(value);
  for (const Loop *loop = getLoop(user->getBlock());
       loop && !loop->iteration.contains(definition); loop = loop->parent)
    span = loop->extent;
  return span;
}

Block *ProgramOrder::getCoveringBlock(Block *from, Span span) const {
  for (Block *block = from;; block = block->getParentOp()->getBlock()) {
    if (getSpan(block).contains(span))
      return block;
    Block *entry = &block->getParent()->front();
    if (Span{getSpan(entry).first, getEnd(entry, span.last)}.contains(span))
      return entry;
  }
}

unsigned ProgramOrder::getEnd(Block *block, unsigned position) const {
  unsigned end = getSpan(block).last;
  return position <= end ? end : regionEnds.lookup_or(block->getParent(), end);
}

Operation *ProgramOrder::getFirstUser(Value value, Block *block) const {
  Operation *first = &block->back();
  for (Operation *user : value.getUsers())
    if (Operation *ancestor = block->findAncestorOpInBlock(*user))
      if (getSpan(ancestor).first < getSpan(first).first)
        first = ancestor;
  return first;
}

SmallVector<Operation *, 1>
ProgramOrder::getPointsAfter(Block *block, unsigned position) const {
  if (getSpan(block).contains(position)) {
    // A block's argument that nothing uses ends where the block begins.
    while (!opAtPosition[position])
      ++position;
    Operation *op = block->findAncestorOpInBlock(*opAtPosition[position]);
    return {op->hasTrait<OpTrait::IsTerminator>() ? op : op->getNextNode()};
  }
  assert(block->isEntryBlock() && "only an entry block stands for its region");
  SmallVector<Operation *, 1> exits;
  for (Block &exit : *block->getParent())
    if (exit.hasNoSuccessors() && isReachable(&exit))
      exits.push_back(&exit.back());
  return exits;
}

bool mlir::devmem::anyWithin(ArrayRef<unsigned> positions, Span span) {
  const unsigned *next = llvm::lower_bound(positions, span.first);
  return next != positions.end() && *next <= span.last;
}
