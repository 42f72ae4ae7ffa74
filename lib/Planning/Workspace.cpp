//===- Workspace.cpp - What one call of a function holds ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "MemoryPlan.h"

#include "Interfaces/Queries.h"
#include "Positions.h"
#include "devmem/Dialect/Location.h"
#include "devmem/Dialect/Sizes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::devmem;
namespace packing = ::devmem::packing;

static constexpr size_t kBuffersNamed = 5;

using Holding = Workspace::Holding;

static void addBuffer(Workspace &workspace, Value buffer, const Memory &memory,
                      PlanContext &context) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  const DataLayout &layout = context.sizes.getDataLayout();
  Operation *op = buffer.getDefiningOp();
  if (!type || !getElementLayout(type.getElementType(), layout) ||
      !context.order.isReachable(op->getBlock()) ||
      context.flow.getCalls().isDeviceCode(op))
    return;
  Holding holding{getHeldSpan(buffer, context.flow),
                  getTypicalBytes(type, layout),
                  getStaticByteSize(type, layout).has_value(),
                  op,
                  nullptr,
                  buffer};
  const ProgramOrder::Loop *loop = getCarryingLoop(buffer, context.flow);
  size_t earlier = loop ? countEarlierBuffers(buffer, context.flow) : 0;
  holding.copies += earlier;
  if (hasAny(context.flow.getFacts(buffer).fate, Fate::Returned))
    workspace.results.emplace_back(memory, holding);
  else
    workspace.memories[memory.exported()].push_back(holding);
  if (!loop)
    return;
  holding.span = loop->extent;
  holding.bytes *= earlier;
  workspace.uncounted.emplace_back(memory, holding);
  if (holding.isStatic)
    workspace.others.emplace_back(memory.exported(), holding);
}

StackUse mlir::devmem::findStackUse(Operation *allocation,
                                    const BufferFlow &flow) {
  const ProgramOrder &order = flow.getOrder();
  auto scope = allocation->getParentOfType<memref::AllocaScopeOp>();
  StackUse use{{order.getSpan(allocation).first,
                scope ? order.getSpan(scope).last : getWholeSpan(flow).last}};
  for (const ProgramOrder::Loop *loop = order.getLoop(allocation->getBlock());
       loop && !(scope && loop->extent.contains(order.getSpan(scope)));
       loop = loop->parent) {
    std::optional<double> trips =
        loop->op ? countTrips(loop->op) : std::nullopt;
    use.count *= trips.value_or(1);
    use.isBounded &= trips.has_value();
    use.span.first = loop->extent.first;
  }
  return use;
}

static void addStackBuffer(Workspace &workspace, Value buffer,
                           PlanContext &context) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  const DataLayout &layout = context.sizes.getDataLayout();
  Operation *op = buffer.getDefiningOp();
  if (!type || !isInScratchpad(op, type) ||
      !getElementLayout(type.getElementType(), layout) ||
      !context.order.isReachable(op->getBlock()) ||
      context.flow.getCalls().isDeviceCode(op))
    return;
  StackUse use = findStackUse(op, context.flow);
  workspace.others.push_back(
      {{Scope::Host, -1, {}, type.getMemorySpace()},
       {use.span, getTypicalBytes(type, layout) * use.count,
        getStaticByteSize(type, layout).has_value(), op, nullptr, buffer,
        toBytes(use.count)}});
}

/// Adds the most that any function whose address is taken holds.
static void addIndirectCall(Workspace &workspace, Operation *call,
                            PlanContext &context, const CalleeNeeds &callees) {
  llvm::SmallMapVector<Memory, int64_t, 1> most;
  for (const Calls::Node *callee :
       context.flow.getCalls().getIndirectCallee().callees)
    for (const auto &[memory, need] : callees.lookup(callee->function))
      most[memory] = std::max(most[memory], need.staticBytes + need.otherBytes);
  for (const auto &[memory, bytes] : most)
    workspace.others.push_back(
        {memory, {context.order.getSpan(call), double(bytes), true, call}});
}

/// Adds what was not imported, and what callees allocate to return it.
static void addForeignBuffers(Workspace &workspace, PlanContext &context) {
  const BufferFlow &flow = context.flow;
  for (Value value : flow.getValues()) {
    if (auto alloc = value.getDefiningOp<memref::AllocOp>();
        alloc && !context.isCandidate(alloc))
      addBuffer(workspace, value, Memory::of(alloc), context);
    if (flow.getOrigin(value) == Origin::Stack)
      addStackBuffer(workspace, value, context);
    if (flow.getOrigin(value) != Origin::Call ||
        flow.getSummary(value).mayBeBorrowed())
      continue;
    auto [kind, scope, device] = flow.getSummary(value).allocator;
    if (kind == Allocator::MemRef || kind == Allocator::Devmem)
      addBuffer(workspace, value,
                {scope,
                 device,
                 {},
                 cast<BaseMemRefType>(value.getType()).getMemorySpace()},
                context);
  }
}

Workspace::Workspace(PlanContext &context, MemoryPlan &plan,
                     const CalleeNeeds &callees) {
  const ProgramOrder &order = context.order;
  for (PackedArena &packed : plan.arenas) {
    const Arena &arena = packed.arena;
    Span span = getHeldSpan(arena, order);
    memories[arena.getMemory().exported()].push_back(
        {span, double(packed.layout.plan.height), arena.isStatic(), nullptr,
         &packed});
  }
  for (const UnplannedBuffer &buffer : plan.unplanned)
    addBuffer(*this, buffer.allocation->getResult(0),
              Memory::of(buffer.allocation), context);
  addForeignBuffers(*this, context);
  // A result that holds temporaries is allocated with them.
  DenseMap<Operation *, Operation *> begins;
  for (const ReusedResult &reused : plan.reused)
    begins[reused.allocation] = reused.packed.arena.begin;
  for (Holding &result : llvm::make_second_range(results))
    result.span.join(order.getSpan(begins.lookup_or(result.op, result.op)));
  bool hasCapacities = !getDeclaredMemories(context.flow.getFunction()).empty();
  context.flow.getFunction()->walk([&](CallOpInterface call) {
    Calls::Node *callee = context.flow.getCalls().getCallee(call);
    if (hasCapacities && Calls::isIndirect(call) &&
        order.isReachable(call->getBlock()))
      addIndirectCall(*this, call, context, callees);
    if (!callee || !order.isReachable(call->getBlock()))
      return;
    Span span = order.getSpan(call);
    for (const auto &[memory, need] : callees.lookup(callee->function)) {
      auto bytes = double(need.staticBytes);
      if (need.staticBytes)
        memories[memory].push_back({span, bytes, true, call});
      if (need.otherBytes)
        others.push_back({memory, {span, double(need.otherBytes), true, call}});
      uncounted.push_back(
          {memory, {span, need.typicalBytes - bytes, true, call}});
    }
  });
  for (Holdings &holdings : llvm::make_second_range(memories))
    sortByAllocation(holdings);
}

void mlir::devmem::sortByAllocation(Workspace::Holdings &holdings) {
  // An arena that begins at a call is allocated before that call's results.
  auto getRank = [](const Holding &holding) {
    auto result = cast_if_present<OpResult>(holding.buffer);
    return std::tuple(holding.span.first,
                      result ? result.getResultNumber() + 1 : 0, holding.arena);
  };
  llvm::sort(holdings, [&](const Holding &a, const Holding &b) {
    return getRank(a) < getRank(b);
  });
}

void Workspace::forEachHolding(
    function_ref<void(const Memory &, const Holding &)> fn) const {
  for (const auto &[memory, holdings] : memories)
    for (const Holding &holding : holdings)
      fn(memory, holding);
  for (const auto &[memory, holding] :
       llvm::concat<const std::pair<Memory, Holding>>(results, uncounted))
    fn(memory.exported(), holding);
}

LiveBytes mlir::devmem::sumStatic(const Workspace::Holdings &holdings) {
  LiveBytes sum;
  for (const Holding &holding : holdings)
    if (holding.isStatic)
      sum.add(holding.span, holding.bytes);
  return sum;
}

void mlir::devmem::keepLargest(LargestBuffers &buffers) {
  llvm::sort(buffers, [](const auto &a, const auto &b) {
    return a.first != b.first
               ? a.first > b.first
               : formatLocation(a.second) < formatLocation(b.second);
  });
  buffers.truncate(std::min(buffers.size(), kBuffersNamed));
}

LargestBuffers mlir::devmem::findLargest(ArrayRef<const Holding *> holdings) {
  LargestBuffers buffers;
  for (const Holding *holding : holdings) {
    if (!holding->arena) {
      if (holding->bytes >= 0)
        buffers.emplace_back(toBytes(holding->bytes), holding->op->getLoc());
      continue;
    }
    const Layout &layout = holding->arena->layout;
    int64_t peak = packing::findPeak(layout.buffers).time;
    for (auto [slot, buffer] :
         llvm::zip(holding->arena->arena.slots, layout.buffers))
      if (packing::liveBytes(buffer, peak))
        buffers.emplace_back(buffer.size,
                             slot->buffers.front().allocation->getLoc());
  }
  keepLargest(buffers);
  return buffers;
}

std::string mlir::devmem::describeWorkspace(const Memory &memory,
                                            FunctionOpInterface function) {
  return ("for the workspace of @" + function.getName() + " (" + memory.str() +
          ")")
      .str();
}

WorkspaceNeeds
Workspace::getNeeds(function_ref<bool(const PackedArena &)> isHandedUp) const {
  auto isOwn = [&](const Holding &holding) {
    return !holding.arena || !isHandedUp(*holding.arena);
  };
  llvm::SmallMapVector<Memory, LiveBytes, 1> all;
  forEachHolding([&](const Memory &memory, const Holding &holding) {
    if (isOwn(holding))
      all[memory].add(holding.span, holding.bytes);
  });
  WorkspaceNeeds needs;
  for (const auto &[memory, live] : all)
    needs[memory].typicalBytes = live.getPeak().bytes;
  for (const auto &[memory, result] : results) {
    double &bytes = needs[memory.exported()].typicalBytes;
    bytes = std::fdim(bytes, result.bytes);
  }
  llvm::SmallMapVector<Memory, LiveBytes, 1> fixed;
  for (const auto &[memory, holdings] : memories) {
    Holdings own;
    llvm::copy_if(holdings, std::back_inserter(own), isOwn);
    fixed[memory] = sumStatic(own);
    needs[memory].staticBytes = toBytes(fixed[memory].getPeak().bytes);
  }
  for (const auto &[memory, holding] : others)
    if (holding.isStatic)
      fixed[memory].add(holding.span, holding.bytes);
  for (const auto &[memory, live] : fixed)
    needs[memory].otherBytes =
        toBytes(live.getPeak().bytes) - needs[memory].staticBytes;
  return needs;
}

MemoryUse Workspace::getUse() const {
  MemoryUse use;
  for (const auto &[memory, holdings] : memories)
    for (const Holding &holding : holdings)
      use.add(memory, holding.span, holding.bytes, /*isResult=*/false);
  for (const auto &[memory, holding] : results)
    use.add(memory.exported(), holding.span, holding.bytes, /*isResult=*/true);
  return use;
}
