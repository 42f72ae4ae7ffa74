//===- ModuleBuffers.cpp - Buffer flow across a whole module --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Analysis/ModuleBuffers.h"

#include "AccessIndex.h"
#include "MemoryProfile.h"
#include "devmem/Analysis/KernelFlow.h"

#include <set>

using namespace mlir;
using namespace mlir::devmem;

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
    result.hasMoreGlobals |= other.hasMoreGlobals;
  }
  return !(into == old);
}

/// What is allocated for a borrowed result is not the caller's to free.
static void markBorrowed(ResultSummary &result) {
  result.mayBeUnknown |= result.mayBeFresh();
  result.allocator = {};
  result.isInferred = false;
}

/// A callee whose body is not seen does `fate` to each of its arguments, and
/// each of its results is one of those, or as `fresh` says.
static CallSummary summarizeUnseen(TypeRange arguments, TypeRange results,
                                   Fate fate, ResultSummary fresh) {
  CallSummary summary;
  summary.arguments.assign(arguments.size(), fate);
  for (auto [index, type] : llvm::enumerate(arguments))
    if (isa<BaseMemRefType>(type))
      fresh.arguments.push_back(index);
  fresh.isShifted = !fresh.arguments.empty();
  for (Type type : results)
    summary.results.push_back(isa<BaseMemRefType>(type) ? fresh
                                                        : ResultSummary());
  return summary;
}

static CallSummary summarizeExternal(TypeRange arguments, TypeRange results) {
  ResultSummary fresh;
  fresh.allocator = {Allocator::MemRef};
  return summarizeUnseen(arguments, results, Fate::None, fresh);
}

/// As summarizeExternal, but in linear space: the arguments may be the first
/// buffer, and each buffer may be its neighbours.
static CallSummary summarizeWideExternal(TypeRange arguments,
                                         TypeRange results) {
  CallSummary summary = summarizeExternal({}, results);
  summary.arguments.assign(arguments.size(), Fate::None);
  std::optional<unsigned> previous;
  for (auto [index, result] : llvm::enumerate(summary.results)) {
    if (!result.mayBeFresh())
      continue;
    result.mayBeAnyArgument = result.isShifted = true;
    if (previous) {
      result.siblings.push_back(*previous);
      summary.results[*previous].siblings.push_back(index);
    } else {
      result.arguments = summarizeExternal(arguments, results[index])
                             .results.front()
                             .arguments;
    }
    previous = index;
  }
  return summary;
}

static CallSummary applyMarks(FunctionOpInterface function,
                              CallSummary summary) {
  for (auto [index, result] : llvm::enumerate(summary.results))
    if (isBorrowedResult(function, index))
      markBorrowed(result);
  return summary;
}

ModuleBuffers::ModuleBuffers(Operation *module)
    : calls(cast<ModuleOp>(module)) {
  indirectResult.allocator = {Allocator::MemRef};
  for (FunctionOpInterface function : calls.getIndirectDeclarations())
    joinSummaries(
        indirectSummaries[{function->getParentOp(),
                           function.getFunctionType()}],
        applyMarks(function, summarizeExternal(function.getArgumentTypes(),
                                               function.getResultTypes())));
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
  entry.accesses.reset();
  entry.profile.reset();
  entry.flow.reset();
  entry.flow =
      std::make_unique<BufferFlow>(function, calls, [&](CallOpInterface call) {
        return summarizeCall(call);
      });
  entry.summary = applyMarks(function, entry.flow->summarize());
  return *entry.flow;
}

template <typename Analysis>
static Analysis &getOrBuild(std::shared_ptr<Analysis> &cached,
                            const BufferFlow &flow) {
  if (!cached)
    cached = std::make_shared<Analysis>(flow);
  return *cached;
}

AccessIndex &ModuleBuffers::getAccesses(Operation *function) {
  return getOrBuild(functions.find(function)->second.accesses,
                    getFlow(function));
}

MemoryProfile &ModuleBuffers::getProfile(Operation *function) {
  return getOrBuild(functions.find(function)->second.profile,
                    getFlow(function));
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
  CallSummary summary = summarizeCallees(call);
  for (auto [index, result] : llvm::enumerate(summary.results))
    if (result.mayBeFresh() &&
        (calls.getResultOwnership(call, index) == ResultOwnership::Borrowed ||
         (!calls.getCallee(call) &&
          hasForeignMemorySpace(call->getResult(index).getType()))))
      markBorrowed(result);
  // What lives in another scope did not come from `malloc`.
  if (FunctionOpInterface callee = calls.resolveCallee(call);
      callee && callee.isExternal())
    for (auto [index, result] : llvm::enumerate(summary.results))
      if (result.mayBeFresh() && index < callee.getNumResults() &&
          getMarkedResultScope(callee, index).value_or(Scope::Host) !=
              Scope::Host)
        result.allocator = {Allocator::Mixed};
  return summary;
}

CallSummary ModuleBuffers::summarizeCallees(CallOpInterface call) const {
  Calls::Node *callee = calls.getCallee(call);
  if (callee) {
    const CallSummary &summary = getSummary(callee->function);
    if (summary.results.size() == call->getNumResults())
      return summary;
  }

  TypeRange arguments = call.getArgOperands().getTypes();
  CallSummary ofType;
  if (Calls::isIndirect(call)) {
    ofType = indirectSummaries.lookup(
        {SymbolTable::getNearestSymbolTable(call),
         cast<Value>(call.getCallableForCallee()).getType()});
    ofType.arguments.resize(arguments.size(), Fate::None);
    ofType.results.resize(call->getNumResults());
    if (calls.seesAllIndirectCalls())
      return ofType;
  }

  constexpr size_t kMaxBuffers = 32;
  auto countBuffers = [](ValueRange values) -> size_t {
    return llvm::count_if(values, isBuffer);
  };
  bool isWide = std::min(countBuffers(call.getArgOperands()),
                         countBuffers(call->getResults())) > kMaxBuffers;
  CallSummary summary =
      callee || Calls::isIndirect(call)
          ? summarizeUnseen(arguments, call->getResultTypes(),
                            indirectArgumentFate, indirectResult)
      : isWide ? summarizeWideExternal(arguments, call->getResultTypes())
               : summarizeExternal(arguments, call->getResultTypes());
  for (auto [result, declared] : llvm::zip(summary.results, ofType.results))
    result.mayBeUnknown |= declared.mayBeUnknown;
  for (ResultSummary &result : summary.results)
    result.isInferred = result.mayBeFresh() && isInferred(call);
  return summary;
}
