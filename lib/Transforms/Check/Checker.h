//===- Checker.h - Follows a function's memory ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The checker visits each op once, callees before callers. A loop's body stands
// for any one iteration: a choice says whether that is the first, and if it is
// not, each value that the loop carries refers to an object of its own.
//
// A dense analysis on the dataflow framework would keep a state for every op,
// which is quadratic in the buffers, and would lose at each join the tie
// between a branch and a later free under the same condition. The framework
// serves to find constants, and with them the code that never runs.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_CHECK_CHECKER_H
#define DEVMEM_LIB_TRANSFORMS_CHECK_CHECKER_H

#include "Heap.h"
#include "Interfaces/Queries.h"
#include "devmem/Analysis/Calls.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

#include <map>

namespace mlir {
class DataFlowSolver;
} // namespace mlir

namespace mlir::devmem::check {

/// In which of a function's calls something happens.
struct Occurrence {
  enum Kind { Never, Sometimes, Always, IfSet, IfClear };
  Kind kind = Never;
  /// The `i1` argument that decides.
  unsigned flag = 0;
  Operation *op = nullptr;
};

/// What a caller must know of a function.
struct Summary {
  struct Argument {
    /// For each `Side`.
    std::array<Occurrence, kSides.size()> uses;
    Occurrence free;
    Supplier freedTo;
    /// The stream argument whose work on it outlasts every call.
    std::optional<unsigned> busyOn;
    bool isWritten = false, mayBeKept = false, mayBeMapped = false;
  };
  /// With neither `argument` nor `fresh`, nothing is known of a result.
  struct Result {
    std::optional<unsigned> argument;
    std::optional<Description> fresh;
    Extent extent;
  };
  SmallVector<Argument, 0> arguments;
  SmallVector<Result, 0> results;
  bool mayWait = false;
};

/// What the checks of a module's functions share.
struct ModuleState {
  const Calls &calls;
  /// Where `memref.alloc` goes, if that is settled.
  std::optional<Scope> memrefScope = {};
  /// The families whose allocations the program frees itself, each with its
  /// first free.
  std::map<Family, Operation *> selfFreed = {};
  /// Null if only literal constants are known.
  DataFlowSolver *solver = nullptr;
  DenseMap<Operation *, Summary> summaries = DenseMap<Operation *, Summary>();
  SymbolTableCollection symbols = {};
  std::vector<Finding> findings = {};
};

class Checker {
public:
  Checker(FunctionOpInterface function, ModuleState &module)
      : function(function), module(module), heap(module.findings) {}

  /// Adds the function's findings and summary to the module's. Fails, with the
  /// findings so far, if the function has too many paths.
  LogicalResult run();

private:
  /// A transfer of control, with the values that it passes. A null value is
  /// one that the branch itself produces.
  struct Edge {
    Condition when;
    SmallVector<Value, 2> values;
    Operation *op = nullptr;
  };
  using Edges = SmallVector<Edge, 2>;
  /// A predicate and its two sides.
  using Comparison = std::tuple<unsigned, void *, void *>;

  struct Loop {
    struct Carried {
      unsigned index;
      /// What the argument is after the first iteration, and before.
      Object *object;
      Reference initial;
    };
    SmallVector<Carried, 1> carried;
    Condition isFirst = Condition::always();
    size_t firstObject = 0, firstFree = 0, firstRelease = 0;
    /// The severity of a fault that takes a second iteration.
    Severity repeats = Severity::Warning;
  };

  // ControlFlow.cpp
  Edges visit(Region &region, ArrayRef<Edge> entries);
  Edges visitBlocks(Region &region);
  void visitBody(Block &block);
  SmallVector<Condition> getBranchConditions(Operation *branch, unsigned ways);
  bool visitStructured(Operation *op);
  void visitOpaqueRegions(Operation *op);
  void merge(ValueRange values, ArrayRef<Edge> edges);
  void mergeValue(Value value, ArrayRef<std::pair<Condition, Value>> sources);

  // Loops.cpp
  void visitCountedLoop(Operation *op, const CountedLoop &counted);
  Condition hasIterations(const LoopCounter &counter);
  void visitWhile(Operation *op);
  Loop enterLoop(ValueRange arguments, ValueRange fedBack = {},
                 Severity repeats = Severity::Warning);
  void closeIteration(const Loop &loop, ArrayRef<Value> next);
  void checkCarried(const Loop &loop, const Loop::Carried &carried,
                    ArrayRef<Value> next);
  void takeBackEdge(const Loop &loop, const Edge &edge);

  // Flags.cpp
  std::optional<int64_t> getConstant(OpFoldResult value) const;
  Condition getFlag(Value value);
  void setFlag(Value value, Condition condition);
  void evaluateFlag(Operation *op);
  Condition compare(arith::CmpIPredicate predicate, OpFoldResult lhs,
                    OpFoldResult rhs);
  Comparison getKey(arith::CmpIPredicate predicate, OpFoldResult lhs,
                    OpFoldResult rhs);
  Condition evaluate(IntegerSet set, ValueRange operands);
  bool isAddress(Value value);

  // Effects.cpp
  void visit(Operation *op);
  bool visitAllocation(Operation *op);
  bool visitFree(Operation *op);
  bool visitAddress(Operation *op);
  void visitAliases(Operation *op);
  void visitOperands(Operation *op);
  void visitOperand(OpOperand &operand);
  Supplier getSupplier(Family family, Value device, Scope scope, Value pool);
  std::optional<Scope> getReach(Value device, const Supplier &supplier);
  void allocate(Operation *op, const Supplier &supplier,
                std::optional<Scope> scope = {},
                std::optional<int64_t> bytes = {});

  // Queues.cpp
  /// Sets `heap.queue` if `op` is asynchronous, and does its waiting. Returns
  /// whether that is all that it does.
  bool visitOrdering(Operation *op);
  Clock getClock(ValueRange futures);
  void enqueue(Operation *op, Value stream);
  void waitFor(Value streamOrFuture);

  // Summaries.cpp
  void enterFunction();
  void leaveFunction(ArrayRef<Edge> exits);
  Summary::Argument summarize(const Object &argument, Condition exit);
  Summary::Result summarize(unsigned result, ArrayRef<Edge> returns);
  Occurrence classify(Condition when, Condition exit, Operation *op);
  void visitCall(CallOpInterface call);
  void visitUnknownCall(CallOpInterface call, bool isExternal);
  void markBorrowedResults(CallOpInterface call);
  void trustFlagsOf(Operation *call);
  void visitLaunch(Operation *op);
  void applyUses(Operation *call, ValueRange operands, const Summary &summary);
  Condition instantiate(const Occurrence &occurrence, ValueRange operands,
                        bool isTrusted);

  // Bounds.cpp
  /// A value that is not known, or null for 0, plus a constant.
  struct Sum {
    Value base;
    int64_t constant;
  };
  /// A global of no elements names memory that a launch or the linker sizes.
  /// So may an argument or a result that has none, in a memory space.
  static bool isUnsized(Value memref);
  void checkBounds(Operation *op);
  void checkIndices(Operation *op, Value memref, ValueRange indices);
  void checkSubView(Operation *op);
  void checkReinterpretCast(Operation *op);
  void checkFits(Operation *op, Value base, StringRef what,
                 std::optional<int64_t> offset, std::optional<int64_t> bytes);
  void checkAligned(Operation *op, Value base, std::optional<int64_t> offset,
                    int64_t alignment);
  std::optional<int64_t> getBytes(Type element, ArrayRef<int64_t> shape,
                                  ValueRange dynamicSizes);
  std::optional<int64_t> getConstantOrDim(OpFoldResult value);
  Sum getSum(OpFoldResult value);
  std::optional<Sum> getDim(Value memref, unsigned dim);
  const DataLayout &getLayout();

  FunctionOpInterface function;
  ModuleState &module;
  Heap heap;
  /// Who runs the current op.
  Side side = Side::Host;
  DenseMap<Value, Condition> flags;
  DenseMap<Comparison, Condition> comparisons;
  DenseMap<Value, Clock> clocks;
  /// By argument number; null for what cannot refer to an object.
  SmallVector<Object *> arguments;
  std::optional<DataLayout> layout;
};

} // namespace mlir::devmem::check

#endif // DEVMEM_LIB_TRANSFORMS_CHECK_CHECKER_H
