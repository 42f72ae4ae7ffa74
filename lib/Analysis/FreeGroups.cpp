//===- FreeGroups.cpp - Buffers that must share an allocator --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Analysis/FreeGroups.h"

#include "devmem/Analysis/Completion.h"
#include "mlir/IR/RegionKindInterface.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace mlir::devmem;

Obstacle mlir::devmem::explainHiddenUse(const BufferFacts &facts) {
  constexpr StringLiteral kFreeIt =
      "free it explicitly, in the block that allocates it";
  if (!hasAny(facts.fate, Fate::Escapes))
    return {"its address is taken", kFreeIt, facts.hiddenBy};
  for (Operation *op = facts.hiddenBy; op; op = op->getParentOp())
    if (isAsynchronous(op))
      return {"asynchronous work may still be using it",
              "wait for that work on every path, where the buffer is in scope",
              facts.hiddenBy};
  return {"it escapes to an op that may keep it", kFreeIt, facts.hiddenBy};
}

namespace {
class GroupFinder {
public:
  explicit GroupFinder(const ModuleBuffers &buffers)
      : buffers(buffers), calls(buffers.getCalls()) {}

  std::vector<FreeGroup> find() {
    for (const Calls::Node *node : calls.getBottomUpOrder())
      link(*node, buffers.getFlow(node));
    for (const Calls::Node *node : calls.getBottomUpOrder())
      fill(*node, buffers.getFlow(node));
    llvm::erase_if(groups, [](const FreeGroup &group) {
      return group.allocations.empty() && group.frees.empty();
    });
    return std::move(groups);
  }

private:
  /// Merely being passed to the same op does not tie two buffers.
  static bool isHandedOver(const BufferFacts &facts) {
    return hasAny(facts.fate, Fate::Freed | Fate::Returned);
  }

  void link(const Calls::Node &node, const BufferFlow &flow) {
    for (Value value : flow.getValues())
      if (isHandedOver(flow.getFacts(value)))
        for (Value source : flow.getSources(value))
          classes.unionSets(value, source);

    FunctionOpInterface function = node.function;
    const CallSummary &summary = buffers.getSummary(function);
    for (auto [index, fate] : llvm::enumerate(summary.arguments))
      if (hasAny(fate, Fate::Freed))
        for (CallOpInterface call : node.callSites)
          classes.unionSets(function.getArgument(index),
                            call.getArgOperands()[index]);
    for (auto [index, result] : llvm::enumerate(summary.results)) {
      if (!result.mayBeFresh() && !result.mayBeUnknown)
        continue;
      Value first = flow.getReturns().front()->getOperand(index);
      for (Operation *exit : flow.getReturns())
        classes.unionSets(first, exit->getOperand(index));
      for (CallOpInterface call : node.callSites)
        if (index < call->getNumResults())
          classes.unionSets(first, call->getResult(index));
    }
  }

  FreeGroup &getGroup(Value value) {
    auto [it, isNew] = groupOfLeader.try_emplace(
        classes.getOrInsertLeaderValue(value), groups.size());
    return isNew ? groups.emplace_back() : groups[it->second];
  }

  void pin(Value value, Obstacle obstacle) {
    FreeGroup &group = getGroup(value);
    if (!group.pinned)
      group.pinned = obstacle;
  }

  void fill(const Calls::Node &node, const BufferFlow &flow) {
    for (Operation *op : flow.getAllocations()) {
      Value buffer = op->getResult(0);
      FreeGroup &group = getGroup(buffer);
      group.allocations.push_back(op);
      group.isSimple = group.allocations.size() == 1 &&
                       flow.getCertainFree(buffer) &&
                       !hasAny(flow.getFacts(buffer).fate, Fate::Returned);
      if (calls.isDeviceCode(op))
        pin(buffer, {"it is allocated in device code",
                     "allocate it on the host, and pass it in"});
      else if (!mayHaveSSADominance(*op->getParentRegion()))
        pin(buffer, {"it is allocated in a region that has no order",
                     "allocate it outside"});
    }
    for (Operation *op : flow.getFrees()) {
      getGroup(getFreedBuffer(op)).frees.push_back(op);
      if (calls.isDeviceCode(op))
        pin(getFreedBuffer(op),
            {"it is freed in device code", "free it on the host", op});
    }
    if (!node.isInternal)
      for (Operation *exit : flow.getReturns())
        for (Value value : exit->getOperands())
          if (isBuffer(value))
            pin(value, {"it is returned to a caller that will free it",
                        "make the function private, or pass the result in as "
                        "an argument",
                        exit});
    for (Value value : flow.getValues()) {
      if (flow.getOrigin(value) != Origin::None)
        addRoot(value, node, flow);
      if (hasAny(flow.getFacts(value).fate, Fate::FreedIndirectly))
        pinIfFreedElsewhere(value, flow);
    }
  }

  /// An indirect callee's free, or an unknown op's, cannot be rewritten.
  void pinIfFreedElsewhere(Value value, const BufferFlow &flow) {
    for (OpOperand &operand : value.getUses()) {
      Operation *op = operand.getOwner();
      auto call = dyn_cast<CallOpInterface>(op);
      if (!getFreedBuffer(op) && !(call && calls.getCallee(call)) &&
          hasAny(flow.getUse(operand).fate, Fate::Freed))
        pin(value, {"it may be freed by code that cannot be changed",
                    "free it with the dealloc op of its dialect", op});
    }
  }

  void addRoot(Value root, const Calls::Node &node, const BufferFlow &flow) {
    const BufferFacts &facts = flow.getFacts(root);
    Operation *op = root.getDefiningOp();
    Origin origin = flow.getOrigin(root);
    if (origin == Origin::Global || origin == Origin::Stack)
      return;
    // A borrowed argument that is passed back stays its caller's concern.
    if (origin == Origin::Argument && !hasAny(facts.fate, Fate::Freed))
      return;
    getGroup(root).fate |= facts.fate;

    bool isForeign =
        origin == Origin::Unknown ||
        (origin == Origin::Argument && !node.isInternal) ||
        (origin == Origin::Call && !calls.getCallee(cast<CallOpInterface>(op)));
    if (isForeign)
      return pin(root, {"it shares a free with memory from elsewhere",
                        "give it a free of its own", op});

    // Whoever got hold of it might free it, unless that is known to happen
    // here. An inferred buffer is only lent to those who take its address.
    bool inferred = origin == Origin::Call ? flow.getSummary(root).isInferred
                                           : op && isInferred(op);
    if (hasAny(facts.fate, inferred ? Fate::Escapes : Fate::Hidden) &&
        !flow.getCertainFree(root))
      pin(root, explainHiddenUse(facts));
  }

  const ModuleBuffers &buffers;
  const Calls &calls;
  llvm::EquivalenceClasses<Value> classes;
  DenseMap<Value, unsigned> groupOfLeader;
  std::vector<FreeGroup> groups;
};
} // namespace

std::vector<FreeGroup>
mlir::devmem::findFreeGroups(const ModuleBuffers &buffers) {
  return GroupFinder(buffers).find();
}
