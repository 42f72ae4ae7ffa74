//===- Uniformity.cpp - What all threads of a workgroup agree on ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Uniformity.h"

#include "Interfaces/Threads.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace mlir::devmem;

Uniformity::Uniformity(Operation *kernel, bool takeTurns) : kernel(kernel) {
  if (auto launch = dyn_cast<gpu::LaunchOp>(kernel)) {
    auto [x, y, z] = launch.getThreadIds();
    markValues({x, y, z});
    markValues(launch.getPrivateAttributions());
  } else {
    markValues(cast<gpu::GPUFuncOp>(kernel).getPrivateAttributions());
  }
  kernel->getRegion(0).walk<WalkOrder::PreOrder>([&](Operation *op) {
    Dependence dependence = getDependence(op);
    if (dependence != Dependence::None &&
        (dependence != Dependence::Memory || takeTurns) &&
        !isWorkgroupAllocation(op))
      markChoice(op);
  });
  while (!pending.empty())
    for (OpOperand &use : pending.pop_back_val().getUses())
      visitUse(use);
}

void Uniformity::markValues(ValueRange values) {
  for (Value value : values)
    if (divergent.insert(value).second)
      pending.push_back(value);
}

/// Threads may leave a loop in different iterations, so nothing that the block
/// defines is uniform.
void Uniformity::markBlock(Block *block, Operation *cause) {
  if (!causes.try_emplace(block, cause).second)
    return;
  markValues(block->getArguments());
  for (Operation &op : *block) {
    markValues(op.getResults());
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        markBlock(&inner, cause);
  }
}

/// Notes that what `op` gives, and where it goes, may differ between threads.
void Uniformity::markChoice(Operation *op) {
  markValues(op->getResults());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      markBlock(&block, op);
  if (op->getNumSuccessors())
    markBranch(op);
}

/// The threads are apart until the first block that every path comes to.
void Uniformity::markBranch(Operation *branch) {
  Block *from = branch->getBlock();
  // They are apart already, and meet no sooner than these.
  if (!isUniform(from))
    return;
  Block *join = nullptr;
  if (!from->getParent()->hasOneBlock())
    if (auto *node = postDominance.getNode(from); node && node->getIDom())
      join = node->getIDom()->getBlock();
  if (join)
    markValues(join->getArguments());
  else if (from->getParentOp() != kernel)
    markValues(from->getParentOp()->getResults());

  DenseSet<Block *> seen;
  SmallVector<Block *> blocks(from->getSuccessors());
  while (!blocks.empty()) {
    Block *block = blocks.pop_back_val();
    if (block == join || !seen.insert(block).second)
      continue;
    markBlock(block, branch);
    llvm::append_range(blocks, block->getSuccessors());
  }
}

void Uniformity::visitUse(OpOperand &use) {
  Operation *op = use.getOwner();
  if (!isUniform(op->getBlock()))
    return;
  if (auto branch = dyn_cast<BranchOpInterface>(op))
    if (std::optional<BlockArgument> argument =
            branch.getSuccessorBlockArgument(use.getOperandNumber()))
      return markValues(*argument);

  // An operand that is not passed on to a region, or out of one, chooses.
  auto exit = dyn_cast<RegionBranchTerminatorOpInterface>(op);
  Operation *owner = exit ? op->getParentOp() : op;
  if (owner == kernel)
    return;
  if (auto regions = dyn_cast<RegionBranchOpInterface>(owner)) {
    RegionBranchSuccessorMapping targets;
    regions.getSuccessorOperandInputMapping(
        targets, exit ? exit : RegionBranchPoint::parent());
    if (auto inputs = targets.find(&use); inputs != targets.end())
      return markValues(inputs->second);
  }
  markChoice(owner);
}
