//===- ModuleBuffers.cpp - Buffer flow across a whole module --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Analysis/ModuleBuffers.h"

#include <set>

using namespace mlir;
using namespace mlir::devmem;

ModuleBuffers::ModuleBuffers(Operation *module)
    : calls(cast<ModuleOp>(module)) {
  indirectResult.allocator = {Allocator::MemRef};
  ArrayRef<Calls::Node *> order = calls.getBottomUpOrder();
  DenseMap<const Calls::Node *, unsigned> rank;
  std::set<unsigned> pending;
  for (auto [index, node] : llvm::enumerate(order)) {
    CallSummary &summary = functions[node->function].summary;
    summary.arguments.resize(node->function.getNumArguments(), Fate::None);
    summary.results.resize(node->function.getNumResults());
    rank[node] = index;
    pending.insert(pending.end(), index);
  }
  auto revisitCallers = [&](const Calls::Node &callee) {
    for (Calls::Node *caller : callee.callers)
      if (caller->function)
        pending.insert(rank.at(caller));
  };

  // Summaries start empty and only grow, so recursion reaches a fixed point.
  // Any other function is analysed once.
  while (!pending.empty()) {
    Calls::Node *node = order[pending.extract(pending.begin()).value()];
    CallSummary old = getSummary(node->function);
    refresh(node->function);
    const CallSummary &summary = getSummary(node->function);
    if (!(summary == old))
      revisitCallers(*node);
    if (node->isAddressTaken && addIndirectCallee(node->function))
      revisitCallers(calls.getIndirectCallee());
  }
}

const BufferFlow &ModuleBuffers::refresh(FunctionOpInterface function) {
  Function &entry = functions.find(function)->second;
  entry.flow.reset();
  entry.flow =
      std::make_unique<BufferFlow>(function, calls, [&](CallOpInterface call) {
        return summarizeCall(call);
      });
  entry.summary = entry.flow->summarize();
  return *entry.flow;
}

template <typename Range>
static void addMissing(Range &into, const Range &from) {
  for (auto element : from)
    if (!llvm::is_contained(into, element))
      into.push_back(element);
}

/// Returns whether `into` changed.
static bool joinSummaries(CallSummary &into, const CallSummary &from) {
  CallSummary old = into;
  into.arguments.resize(from.arguments.size(), Fate::None);
  into.results.resize(from.results.size());
  for (auto [fate, other] : llvm::zip_equal(into.arguments, from.arguments))
    fate |= other;
  for (auto [result, other] : llvm::zip_equal(into.results, from.results)) {
    addMissing(result.arguments, other.arguments);
    addMissing(result.siblings, other.siblings);
    addMissing(result.globals, other.globals);
    result.allocator.join(other.allocator);
    result.fate |= other.fate;
    result.isInferred |= other.isInferred;
    result.mayBeUnknown |= other.mayBeUnknown;
    result.isShifted |= other.isShifted;
  }
  return !(into == old);
}

bool ModuleBuffers::addIndirectCallee(FunctionOpInterface function) {
  const CallSummary &summary = getSummary(function);
  if (calls.seesAllIndirectCalls())
    return joinSummaries(indirectSummaries[{function->getParentOp(),
                                            function.getFunctionType()}],
                         summary);
  auto old = std::make_pair(indirectArgumentFate, indirectResult);
  for (Fate fate : summary.arguments)
    indirectArgumentFate |= fate;
  for (const ResultSummary &result : summary.results) {
    indirectResult.allocator.join(result.allocator);
    indirectResult.fate |= result.fate;
    indirectResult.mayBeUnknown |= result.mayBeUnknown ||
                                   !result.globals.empty() ||
                                   !result.siblings.empty();
  }
  return !(old == std::make_pair(indirectArgumentFate, indirectResult));
}

CallSummary ModuleBuffers::summarizeCall(CallOpInterface call) const {
  if (Calls::Node *callee = calls.getCallee(call)) {
    const CallSummary &summary = getSummary(callee->function);
    if (summary.results.size() == call->getNumResults())
      return summary;
  }

  if (Calls::isIndirect(call) && calls.seesAllIndirectCalls()) {
    CallSummary summary = indirectSummaries.lookup(
        {SymbolTable::getNearestSymbolTable(call),
         cast<Value>(call.getCallableForCallee()).getType()});
    summary.arguments.resize(call.getArgOperands().size(), Fate::None);
    summary.results.resize(call->getNumResults());
    return summary;
  }

  bool isExternal = !Calls::isIndirect(call) && !calls.getCallee(call);
  CallSummary summary;
  ResultSummary result = indirectResult;
  if (isExternal) {
    result = {};
    result.allocator = {Allocator::MemRef};
  }
  result.isInferred = isInferred(call);
  for (auto [index, argument] : llvm::enumerate(call.getArgOperands())) {
    summary.arguments.push_back(isExternal ? Fate::None : indirectArgumentFate);
    if (isBuffer(argument))
      result.arguments.push_back(index);
  }
  result.isShifted = !result.arguments.empty();
  for (Value value : call->getResults())
    summary.results.push_back(isBuffer(value) ? result : ResultSummary());
  return summary;
}
