//===- BarrierGraph.h - The paths that a workgroup may take -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_ANALYSIS_BARRIERGRAPH_H
#define DEVMEM_LIB_ANALYSIS_BARRIERGRAPH_H

#include "Uniformity.h"
#include "llvm/ADT/BitVector.h"

namespace mlir::devmem {

/// The control flow of a whole workgroup, and not of one thread. Two threads
/// may be at two nodes at once only if a path leads from one to the other and
/// enters no barrier. Code in which threads may part is one node, or a cycle of
/// nodes, and its barriers do not count. Nodes are numbered in program order.
class BarrierGraph {
public:
  using NodeSet = llvm::BitVector;
  enum Direction { Forward, Backward };

  /// `takeTurns` is as for `Uniformity`.
  BarrierGraph(Operation *kernel, bool takeTurns);

  NodeSet makeSet() const { return NodeSet(nodes.size()); }
  /// The node of any op in the kernel.
  unsigned getNode(Operation *op) const { return nodeOf.at(op); }
  /// The op that `node` stands for, or the first of several.
  Operation *getOp(unsigned node) const { return nodes[node].op; }
  /// Whether all threads come to `op` together, at the start of a node.
  bool beginsNode(Operation *op) const {
    return getOp(getNode(op)) == op && uniformity.isUniform(op->getBlock());
  }
  ArrayRef<unsigned> getPredecessors(unsigned node) const {
    return nodes[node].next[Backward];
  }

  const NodeSet &getBarriers() const { return barriers; }
  /// The barriers that some threads may miss, each with the op that decides.
  ArrayRef<std::pair<Operation *, Operation *>> getDivergentBarriers() const {
    return divergentBarriers;
  }

  /// `from`, and all that paths from there reach. A path ends at the edges that
  /// lead into a node of `closed`.
  NodeSet flood(NodeSet from, Direction direction, const NodeSet &closed) const;

private:
  struct Node {
    Operation *op;
    /// By direction.
    SmallVector<unsigned, 1> next[2];
  };
  /// The first and the last node of some code.
  using Ends = std::pair<unsigned, unsigned>;

  unsigned addNode(Operation *op);
  void addEdge(unsigned from, unsigned to);
  Ends addOp(Operation *op);
  Ends addBlock(Block &block);
  Ends addRegion(Region &region);

  Uniformity uniformity;
  std::vector<Node> nodes;
  DenseMap<Operation *, unsigned> nodeOf;
  /// The ops that hold something which needs a node of its own.
  DenseSet<Operation *> opened;
  NodeSet barriers;
  SmallVector<std::pair<Operation *, Operation *>> divergentBarriers;
};

} // namespace mlir::devmem

#endif // DEVMEM_LIB_ANALYSIS_BARRIERGRAPH_H
