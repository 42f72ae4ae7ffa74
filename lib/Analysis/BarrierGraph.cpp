//===- BarrierGraph.cpp - The paths that a workgroup may take -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BarrierGraph.h"

#include "Interfaces/Queries.h"
#include "Interfaces/Threads.h"

using namespace mlir;
using namespace mlir::devmem;

BarrierGraph::BarrierGraph(Operation *kernel, bool takeTurns)
    : uniformity(kernel, takeTurns) {
  SmallVector<Operation *> counted;
  kernel->getRegion(0).walk([&](Operation *op) {
    bool isBarrier = isWorkgroupBarrier(op);
    if (Operation *cause = uniformity.getCause(op->getBlock())) {
      if (isBarrier && findKernel(op) == kernel)
        divergentBarriers.emplace_back(op, cause);
      return;
    }
    if (isBarrier)
      counted.push_back(op);
    if (isBarrier || isWorkgroupAllocation(op) ||
        llvm::is_contained({CopyStep::Commit, CopyStep::Wait}, getCopyStep(op)))
      do
        op = op->getParentOp();
      while (op != kernel && opened.insert(op).second);
  });
  addRegion(kernel->getRegion(0));
  barriers = makeSet();
  for (Operation *barrier : counted)
    barriers.set(getNode(barrier));
}

unsigned BarrierGraph::addNode(Operation *op) {
  nodes.push_back({op, {}});
  return nodes.size() - 1;
}

void BarrierGraph::addEdge(unsigned from, unsigned to) {
  nodes[from].next[Forward].push_back(to);
  nodes[to].next[Backward].push_back(from);
}

BarrierGraph::Ends BarrierGraph::addOp(Operation *op) {
  unsigned first = addNode(op);
  if (!opened.contains(op)) {
    op->walk([&](Operation *inner) { nodeOf[inner] = first; });
    return {first, first};
  }
  nodeOf[op] = first;
  SmallVector<Ends, 2> regions;
  for (Region &region : op->getRegions())
    if (!region.empty())
      regions.push_back(addRegion(region));
  unsigned last = addNode(op);

  BufferRegionOpInterface answers(op);
  bool maySkip = !answers.alwaysRunsRegion(op->getRegion(0));
  if (answers.getRegionExecution() == Execution::Loop) {
    // The regions run in turn, and the loop is entered and left at the first.
    addEdge(first, regions.front().first);
    for (auto [index, region] : llvm::enumerate(regions))
      addEdge(region.second, regions[(index + 1) % regions.size()].first);
    addEdge(regions.front().second, last);
  } else {
    for (auto [entry, exit] : regions) {
      addEdge(first, entry);
      addEdge(exit, last);
    }
    maySkip &= !runsOneArm(op) || regions.size() < op->getNumRegions();
  }
  if (maySkip)
    addEdge(first, last);
  return {first, last};
}

BarrierGraph::Ends BarrierGraph::addBlock(Block &block) {
  if (!uniformity.isUniform(&block)) {
    unsigned node = addNode(&block.front());
    block.walk([&](Operation *op) { nodeOf[op] = node; });
    return {node, node};
  }
  Ends ends = addOp(&block.front());
  for (Operation &op : llvm::drop_begin(block)) {
    auto [first, last] = addOp(&op);
    addEdge(std::exchange(ends.second, last), first);
  }
  return ends;
}

BarrierGraph::Ends BarrierGraph::addRegion(Region &region) {
  DenseMap<Block *, Ends> blocks;
  for (Block &block : region)
    blocks.try_emplace(&block, addBlock(block));
  unsigned exit = addNode(region.getParentOp());
  for (Block &block : region) {
    unsigned last = blocks[&block].second;
    if (block.hasNoSuccessors())
      addEdge(last, exit);
    for (Block *successor : block.getSuccessors()) {
      addEdge(last, blocks[successor].first);
      // Other threads may be on the branch's other side meanwhile.
      if (!uniformity.isUniform(successor))
        addEdge(blocks[successor].first, last);
    }
  }
  return {blocks[&region.front()].first, exit};
}

BarrierGraph::NodeSet BarrierGraph::flood(NodeSet from, Direction direction,
                                          const NodeSet &closed) const {
  SmallVector<unsigned> pending(from.set_bits());
  while (!pending.empty()) {
    unsigned node = pending.pop_back_val();
    for (unsigned next : nodes[node].next[direction]) {
      if (from[next] || closed[direction == Forward ? next : node])
        continue;
      from.set(next);
      pending.push_back(next);
    }
  }
  return from;
}
