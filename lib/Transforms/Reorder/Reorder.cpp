//===- Reorder.cpp - The --devmem-reorder pass ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Utils.h"
#include "Scheduler.h"
#include "devmem/Analysis/Completion.h"
#include "devmem/Dialect/Sizes.h"
#include "devmem/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/RegionKindInterface.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::devmem {
#define GEN_PASS_DEF_REORDERPASS
#include "devmem/Transforms/Passes.h.inc"
} // namespace mlir::devmem

using namespace mlir;
using namespace mlir::devmem;

/// What a dynamic extent is taken to be, when sizes are compared.
static constexpr int64_t kTypicalExtent = 64;
/// Keeps sums of sizes from overflowing.
static constexpr int64_t kMaxBytes = int64_t(1) << 36;

static int64_t getTypicalBytes(Value buffer, const DataLayout &layout) {
  auto type = cast<MemRefType>(buffer.getType());
  SmallVector<int64_t> shape(type.getShape());
  llvm::replace(shape, ShapedType::kDynamic, kTypicalExtent);
  MemRefType typical = MemRefType::Builder(type).setShape(shape);
  return std::min(kMaxBytes, getStaticByteSize(typical, layout).value_or(0));
}

namespace {
/// Values that may be one buffer. All that the function did not allocate, or
/// lost track of, is one class, of no bytes.
class AliasClasses {
public:
  struct Class {
    int64_t bytes = 0;
    Span accesses;
  };

  explicit AliasClasses(const BufferFlow &flow) : flow(flow) {
    Value outside;
    for (Value value : flow.getValues()) {
      sets.insert(value);
      for (Value source : flow.getSources(value))
        sets.unionSets(value, source);
      Origin origin = flow.getOrigin(value);
      bool isOwn = (origin == Origin::Allocation || origin == Origin::Stack) &&
                   !hasAny(flow.getFacts(value).fate, Fate::Hidden);
      if (origin == Origin::None || isOwn)
        continue;
      if (!outside)
        outside = value;
      sets.unionSets(outside, value);
    }
    DataLayout layout = DataLayout::closest(flow.getFunction());
    for (Operation *op : flow.getAllocations()) {
      Value buffer = op->getResult(0);
      if (outside && sets.isEquivalent(buffer, outside))
        continue;
      // A result is no part of the arena, and a large one would hide its peak.
      if (hasAny(flow.getFacts(buffer).fate, Fate::Returned))
        continue;
      Class &entry = classes[getLeader(buffer)];
      entry.bytes =
          std::min(kMaxBytes, entry.bytes + getTypicalBytes(buffer, layout));
      entry.accesses.join(flow.getFacts(buffer).accesses);
    }
  }

  Value getLeader(Value buffer) const { return sets.getLeaderValue(buffer); }
  Class lookup(Value leader) const { return classes.lookup(leader); }

  /// Whether the use may write or free its buffer. Each block around it asks.
  bool mayChange(OpOperand &operand) const {
    auto [it, isNew] = changes.try_emplace(&operand);
    if (isNew) {
      BufferUse use = flow.getUse(operand);
      it->second = use.mayWrite || hasAny(use.fate, Fate::Freed);
    }
    return it->second;
  }

private:
  const BufferFlow &flow;
  mutable DenseMap<OpOperand *, bool> changes;
  llvm::EquivalenceClasses<Value> sets;
  DenseMap<Value, Class> classes;
};

/// A run of ops in a block that have no effect but on buffers.
class Segment {
public:
  Segment(ArrayRef<Operation *> ops, const BufferFlow &flow,
          const AliasClasses &classes)
      : classes(classes), ops(ops) {
    span = {flow.getOrder().getSpan(ops.front()).first,
            flow.getOrder().getSpan(ops.back()).last};
    for (Operation *op : ops)
      addTask(op);
  }

  /// The ops in a better order, if there is one.
  std::optional<SmallVector<Operation *>> findBetterOrder() const {
    std::optional<std::vector<unsigned>> order = findLeanerOrder(graph);
    if (!order)
      return std::nullopt;
    // The scheduler runs what costs nothing as early as it can, but views and
    // allocations belong just before their first use. So does the fill of a
    // result, which until then can hold temporaries.
    std::vector<unsigned> wanted;
    llvm::copy_if(*order, std::back_inserter(wanted), [&](unsigned task) {
      return llvm::any_of(graph.tasks[task].buffers, [&](unsigned buffer) {
        return graph.buffers[buffer].bytes > 0;
      });
    });
    llvm::append_range(wanted, *order);
    auto inputs = llvm::map_to_vector<0>(
        graph.tasks, [](const TaskGraph::Task &t) { return t.predecessors; });
    SmallVector<Operation *> sorted;
    for (unsigned task : orderOnDemand(inputs, wanted))
      sorted.push_back(ops[task]);
    return sorted;
  }

private:
  struct History {
    unsigned buffer;
    std::optional<unsigned> lastWrite;
    SmallVector<unsigned> readsSince;
  };

  History &getHistory(Value leader) {
    auto [it, isNew] = histories.try_emplace(leader);
    if (isNew) {
      AliasClasses::Class entry = classes.lookup(leader);
      it->second.buffer = graph.buffers.size();
      graph.buffers.push_back(
          {entry.bytes,
           entry.accesses.first<span.first, entry.accesses.last> span.last});
    }
    return it->second;
  }

  void addTask(Operation *op) {
    unsigned index = graph.tasks.size();
    TaskGraph::Task task;
    task.isInPlace = isElementwise(op);
    llvm::SmallMapVector<Value, bool, 4> mayWrite;
    op->walk([&](Operation *inner) {
      for (OpOperand &operand : inner->getOpOperands()) {
        auto input = taskOf.find(operand.get().getDefiningOp());
        if (input != taskOf.end())
          task.predecessors.push_back(input->second);
        if (!isBuffer(operand.get()) || isMemoryEffectFree(inner))
          continue;
        mayWrite[classes.getLeader(operand.get())] |=
            classes.mayChange(operand);
      }
    });
    for (auto [leader, writes] : mayWrite) {
      History &history = getHistory(leader);
      task.buffers.push_back(history.buffer);
      if (history.lastWrite)
        task.predecessors.push_back(*history.lastWrite);
      if (writes) {
        llvm::append_range(task.predecessors,
                           std::exchange(history.readsSince, {}));
        history.lastWrite = index;
      } else {
        history.readsSince.push_back(index);
      }
    }
    llvm::sort(task.predecessors);
    task.predecessors.erase(llvm::unique(task.predecessors),
                            task.predecessors.end());
    taskOf[op] = index;
    graph.tasks.push_back(std::move(task));
  }

  const AliasClasses &classes;
  ArrayRef<Operation *> ops;
  Span span;
  TaskGraph graph;
  DenseMap<Operation *, unsigned> taskOf;
  DenseMap<Value, History> histories;
};
} // namespace

/// Whether the order of `op` matters only through the buffers that it names.
static bool isOrderly(Operation *op) {
  // Threads order their other accesses by atomics and by implicit barriers.
  if (isa<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(op) ||
      op->getName().getDialectNamespace() == "omp")
    return false;
  if (isAsynchronous(op) ||
      isa<scf::WhileOp, BaseAddressOp, memref::ExtractAlignedPointerAsIndexOp>(
          op))
    return false;
  auto interface = dyn_cast<MemoryEffectOpInterface>(op);
  if (!interface)
    return op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
  SmallVector<MemoryEffects::EffectInstance> effects;
  interface.getEffects(effects);
  return llvm::all_of(effects, [](const MemoryEffects::EffectInstance &effect) {
    return effect.getValue() && isBuffer(effect.getValue());
  });
}

/// Whether nothing may cross `op`, as with a call, a print or a check.
static bool isBarrier(Operation *op) {
  WalkResult walk = op->walk([](Operation *inner) {
    return isOrderly(inner) ? WalkResult::advance() : WalkResult::interrupt();
  });
  return op->hasTrait<OpTrait::IsTerminator>() || walk.wasInterrupted();
}

namespace {
struct ReorderPass : devmem::impl::ReorderPassBase<ReorderPass> {
  /// Each new order, with the op that follows it.
  using Orders = SmallVector<std::pair<SmallVector<Operation *>, Operation *>>;

  void runOnOperation() override {
    if (failed(verifyNesting(getOperation())))
      return signalPassFailure();
    ModuleBuffers buffers(getOperation());
    Orders orders;
    for (const Calls::Node *node : buffers.getCalls().getBottomUpOrder()) {
      const BufferFlow &flow = buffers.getFlow(node);
      AliasClasses classes(flow);
      llvm::SetVector<Block *> blocks;
      for (Operation *op : flow.getAllocations())
        if (!buffers.getCalls().isLeftAlone(op) &&
            mayHaveSSADominance(*op->getParentRegion()))
          blocks.insert(op->getBlock());
      for (Block *block : blocks)
        findOrders(*block, flow, classes, orders);
    }
    for (auto &[order, barrier] : orders)
      for (Operation *op : order)
        op->moveBefore(barrier);
    if (orders.empty())
      markAllAnalysesPreserved();
  }

  static void findOrders(Block &block, const BufferFlow &flow,
                         const AliasClasses &classes, Orders &orders) {
    SmallVector<Operation *> run;
    for (Operation &op : block) {
      if (!isBarrier(&op)) {
        run.push_back(&op);
        continue;
      }
      if (run.size() > 1)
        if (auto order = Segment(run, flow, classes).findBetterOrder())
          orders.emplace_back(std::move(*order), &op);
      run.clear();
    }
  }
};
} // namespace
