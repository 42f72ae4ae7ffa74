//===- ReachingStore.cpp - Sees through a stack variable ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ReachingStore.h"

using namespace mlir;

LLVM::StoreOp mlir::devmem::findReachingStore(LLVM::LoadOp load) {
  Value variable = load.getAddr();
  // The stores, and the ops around them.
  DenseSet<Operation *> writers;
  for (Operation *user : variable.getUsers())
    if (auto store = dyn_cast<LLVM::StoreOp>(user);
        store && store.getAddr() == variable)
      while (user && writers.insert(user).second)
        user = user->getParentOp();

  Operation *found = nullptr;
  DenseSet<Block *> seen;
  // Each is where a walk backwards starts, and is not itself looked at.
  for (SmallVector<Operation *> pending = {load}; !pending.empty();) {
    Operation *op = pending.pop_back_val();
    Block *block = op->getBlock();
    do
      op = op->getPrevNode();
    while (op && !writers.contains(op) && op != variable.getDefiningOp());
    if (op) {
      if (!isa<LLVM::StoreOp>(op) || (found && found != op))
        return nullptr;
      found = op;
    } else if (block->isEntryBlock()) {
      // Another run of the region may have written it.
      Operation *parent = block->getParentOp();
      if (block == variable.getParentBlock() || writers.contains(parent))
        return nullptr;
      pending.push_back(parent);
    }
    if (!op)
      for (Block *before : block->getPredecessors())
        if (seen.insert(before).second)
          pending.push_back(before->getTerminator());
  }
  return cast_if_present<LLVM::StoreOp>(found);
}
