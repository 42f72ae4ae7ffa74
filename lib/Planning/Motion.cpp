//===- Motion.cpp - How early memory may be allocated ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Motion.h"

using namespace mlir;
using namespace mlir::devmem;

CalleeEffects::CalleeEffects(const Calls &calls) : calls(calls) {
  SmallVector<const Calls::Node *> pending;
  for (const Calls::Node *node : calls.getBottomUpOrder()) {
    WalkResult walk = node->function->walk([&](Operation *op) {
      return mayStop(op) ? WalkResult::interrupt() : WalkResult::advance();
    });
    if (walk.wasInterrupted())
      pending.push_back(node);
  }
  while (!pending.empty())
    if (const Calls::Node *node = pending.pop_back_val();
        stopping.insert(node).second)
      llvm::append_range(pending, node->callers);
}

bool CalleeEffects::mayStop(Operation *op) const {
  auto call = dyn_cast<CallOpInterface>(op);
  if (!call)
    return BufferOpInterface(op).mayEndProgram();
  if (Calls::isIndirect(call))
    return !calls.seesAllIndirectCalls() ||
           stopping.contains(&calls.getIndirectCallee());
  if (const Calls::Node *callee = calls.getCallee(call))
    return stopping.contains(callee);
  Operation *declaration = call.resolveCallableInTable(&symbols);
  return !declaration || !declaration->hasAttr("will_return");
}

bool CalleeEffects::allocates(CallOpInterface call) const {
  if (const Calls::Node *callee = calls.getCallee(call))
    return !allocationFree.contains(callee);
  return Calls::isIndirect(call) || llvm::any_of(call->getResults(), isBuffer);
}

void CalleeEffects::notePlanned(const Calls::Node &node) {
  WalkResult walk = node.function->walk([&](Operation *op) {
    auto call = dyn_cast<CallOpInterface>(op);
    return isAllocation(op) || (call && allocates(call))
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  if (!walk.wasInterrupted())
    allocationFree.insert(&node);
}

Block *mlir::devmem::getOuterBlock(Block *block) {
  return getOuterOp(block)->getBlock();
}

Operation *mlir::devmem::getOuterOp(Block *block) {
  return block->isEntryBlock() ? block->getParentOp()
                               : &block->getParent()->front().back();
}

Motion::Motion(const BufferFlow &flow, const CalleeEffects &callees,
               bool isStatic)
    : order(flow.getOrder()), postDominance(flow.getFunction()),
      isStatic(isStatic) {
  // Front ends repeat an assertion, which can fail only the first time.
  DenseSet<std::pair<Value, Block *>> asserted;
  flow.getFunction().getFunctionBody().walk([&](Operation *op) {
    Value flag = BufferOpInterface(op).getAssertedFlag();
    if (callees.mayStop(op) &&
        (!flag || asserted.insert({flag, op->getBlock()}).second))
      guards.push_back(op);
    if (auto call = dyn_cast<CallOpInterface>(op);
        call && callees.allocates(call))
      allocatingCalls.push_back(order.getSpan(op).first);
  });
  llvm::sort(guards, [&](Operation *a, Operation *b) {
    return order.getSpan(a).first < order.getSpan(b).first;
  });
  for (Operation *guard : guards)
    guardPositions.push_back(order.getSpan(guard).first);
  llvm::sort(allocatingCalls);
}

unsigned Motion::countGuards(Operation *op) const {
  return llvm::lower_bound(guardPositions, order.getSpan(op).first) -
         guardPositions.begin();
}

bool Motion::isConditional(Block *block) const {
  if (block->isEntryBlock()) {
    BufferRegionOpInterface parent(block->getParentOp());
    return parent.getRegionExecution() == Execution::Concurrent ||
           !parent.alwaysRunsRegion(*block->getParent());
  }
  // Within a cycle, positions do not say which block runs first.
  const ProgramOrder::Loop *cycle = order.getLoop(block);
  return !postDominance.postDominates(block, getOuterBlock(block)) ||
         (cycle && cycle->region == block->getParent() &&
          anyWithin(guardPositions, cycle->extent));
}

Block *Motion::getGate(Block *block) const {
  if (auto found = gates.find(block); found != gates.end())
    return found->second;
  // A function's entry is conditional, so this ends.
  Block *gate = isConditional(block) ? block : getGate(getOuterBlock(block));
  return gates[block] = gate;
}

bool Motion::isAvoidable(Operation *op, Operation *from) const {
  return countGuards(op) > countGuards(from) ||
         order.getSpan(getGate(op->getBlock())).first >
             order.getSpan(from->getBlock()).first;
}

bool Motion::canHoldIdle(Span span, std::optional<int64_t> bytes) const {
  return (bytes && (isStatic || *bytes <= kIdleBytes)) ||
         !anyWithin(allocatingCalls, span);
}

bool Motion::canAllocateAt(Operation *from, Operation *op,
                           std::optional<int64_t> bytes) const {
  if (bytes && isStatic)
    return true;
  return ((bytes && std::max<int64_t>(*bytes, 1) <=
                        getSpeculativeBytes(Memory::of(op))) ||
          !isAvoidable(op, from)) &&
         canHoldIdle({order.getSpan(from).first, order.getSpan(op).first},
                     bytes);
}
