//===- BufferFlow.h - Aliases and uses of a function's buffers --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Upstream's BufferViewFlowAnalysis answers one query with one graph walk, and
// takes an op that it does not know to make no alias. This analysis assumes the
// worst of such ops, and propagates its facts once for all buffers.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_ANALYSIS_BUFFERFLOW_H
#define DEVMEM_ANALYSIS_BUFFERFLOW_H

#include "devmem/Analysis/CallSummary.h"
#include "devmem/Analysis/Calls.h"
#include "devmem/Analysis/Completion.h"
#include "devmem/Analysis/ProgramOrder.h"
#include "devmem/Analysis/StreamOrder.h"

#include <memory>

namespace mlir::devmem {

/// What one operand does with the buffer that it is given.
struct BufferUse {
  /// When the memory is, or may be, touched. Empty for a query of the shape,
  /// and for a view outside loops.
  Span access;
  /// Until when the operand's value is needed.
  unsigned last = 0;
  bool mayWrite = false;
  Fate fate = Fate::None;
  /// The values that may be this buffer from here on.
  SmallVector<Value, 1> aliases;
  /// Other ops up to which it needs the buffer, such as a wait.
  SmallVector<Operation *, 1> laterOps;
  /// The asynchronous op whose end was not found, if that alone makes the
  /// buffer escape.
  Operation *unawaited = nullptr;
};

/// What happens to a buffer through a value and all the aliases made from it.
struct BufferFacts {
  Span accesses;
  /// From the earliest op or block that defines an alias, to the last use.
  Span reach;
  Fate fate = Fate::None;
  /// The first op that was found to give it a hidden use.
  Operation *hiddenBy = nullptr;
  /// Whether an alias may have another aligned pointer.
  bool hasShiftedAlias = false;
};

/// Where a buffer enters a function.
enum class Origin : uint8_t {
  /// Nowhere: the value is an alias of others, and nothing else.
  None,
  Allocation,
  Argument,
  /// The result of a call that may return a buffer that it was not given.
  Call,
  Global,
  Stack,
  Unknown,
};

/// The graph of a function's memref values, with an edge from each to those
/// that may alias it next. A *root* is a value whose origin is not `None`. It
/// takes time in proportion to the function, and is stale once that changes.
class BufferFlow {
public:
  using SummaryFn = function_ref<CallSummary(CallOpInterface)>;

  BufferFlow(FunctionOpInterface function, const Calls &calls,
             SummaryFn summarizeCall);
  ~BufferFlow();

  FunctionOpInterface getFunction() const { return function; }
  const Calls &getCalls() const { return calls; }
  const ProgramOrder &getOrder() const { return order; }
  const StreamOrder &getStreamOrder() const { return streamOrder; }
  /// Every memref value, in program order.
  auto getValues() const {
    return llvm::map_range(nodes, [](const Node &node) { return node.value; });
  }
  ArrayRef<Operation *> getAllocations() const { return allocations; }
  ArrayRef<Operation *> getFrees() const { return frees; }
  ArrayRef<Operation *> getReturns() const { return returns; }

  BufferUse getUse(OpOperand &operand) const;
  const BufferFacts &getFacts(Value value) const { return at(value).facts; }
  /// The summary of a call that has a memref operand or result.
  const CallSummary &getSummary(Operation *call) const {
    return callSummaries.at(call);
  }
  /// The summary of a value that a call returned.
  const ResultSummary &getSummary(Value result) const {
    return getSummary(result.getDefiningOp())
        .results[cast<OpResult>(result).getResultNumber()];
  }

  Origin getOrigin(Value value) const { return at(value).origin; }
  /// The root that `value` must be an alias of, or null if there are several.
  Value getUniqueRoot(Value value) const;
  /// Whether its aligned pointer may differ from its root's.
  bool isShifted(Value value) const { return at(value).isShifted; }
  /// The values that `value` is directly made from.
  auto getSources(Value value) const {
    return llvm::map_range(at(value).sources,
                           [this](unsigned id) { return nodes[id].value; });
  }
  /// The roots that any of `values` may alias. Walks the graph.
  SmallVector<Value> findRoots(ValueRange values) const;
  /// `roots` and all that may alias them. None if those are more than `limit`.
  std::optional<SmallVector<Value>> findAliases(ValueRange roots,
                                                size_t limit) const;
  /// The values that may hold `root` and be in use when it is defined again, in
  /// a later iteration of a loop.
  SmallVector<Value> findSurvivors(Value root) const;
  /// The same in front of `site`, an earlier op of the iteration. None if
  /// `root` has too many aliases.
  std::optional<SmallVector<Value>> findSurvivors(Value root,
                                                  Operation *site) const;

  /// The one free of an allocation, if it is in the same block and frees
  /// nothing else. The buffer is then dead after it, whatever else may have
  /// kept it; if the free is asynchronous, once its stream has got there.
  Operation *getCertainFree(Value root) const;

  /// What the function's callers may assume.
  CallSummary summarize() const;

private:
  static constexpr unsigned kNoRoot = ~0u, kManyRoots = ~0u - 1;

  /// What queries have worked out, for the next ones.
  struct Memo;

  struct Node {
    Value value;
    SmallVector<unsigned, 1> sources, targets;
    BufferFacts facts;
    /// The last use of the value itself.
    unsigned lastUse = 0;
    unsigned uniqueRoot = kNoRoot;
    Origin origin = Origin::None;
    bool isShifted = false;
  };

  const Node &at(Value value) const { return nodes[ids.at(value)]; }
  void collect(SummaryFn summarizeCall);
  void addEdge(unsigned source, Value target);
  void addUses(unsigned id);
  void propagateRoots();
  void classifyFrees();
  void propagateFacts();
  /// Stops once it has more than `limit`, and passes no node that is defined
  /// after `last`.
  SmallVector<unsigned> findReachable(ValueRange values,
                                      SmallVector<unsigned, 1> Node::*direction,
                                      size_t limit = ~size_t(0),
                                      unsigned last = ~0u) const;
  SmallVector<Value> keepInUse(ArrayRef<unsigned> candidates,
                               Operation *site) const;
  unsigned getEndOfUse(const Node &node) const;
  SmallVector<unsigned> findRelativesInUse(Value root, unsigned position) const;

  FunctionOpInterface function;
  const Calls &calls;
  ProgramOrder order;
  StreamOrder streamOrder;
  std::unique_ptr<Memo> memo;
  std::vector<Node> nodes;
  DenseMap<Value, unsigned> ids;
  DenseMap<Operation *, CallSummary> callSummaries;
  SmallVector<Operation *> allocations, frees, returns;
  /// For each root, the frees that can free nothing else.
  DenseMap<Value, SmallVector<Operation *, 1>> directFrees;
};

} // namespace mlir::devmem

#endif // DEVMEM_ANALYSIS_BUFFERFLOW_H
