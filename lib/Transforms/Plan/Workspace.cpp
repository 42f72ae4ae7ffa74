//===- Workspace.cpp - What one call of a function holds ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Workspace.h"

#include "../Utils.h"
#include "devmem/Dialect/Sizes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Dominance.h"

#include <set>

using namespace mlir;
using namespace mlir::devmem;
namespace packing = ::devmem::packing;

static constexpr size_t kBuffersNamed = 5;
/// 64 times the steps of search.
static constexpr unsigned kExtraEffort = 3;
/// With more dynamic buffers than these, a check takes all to be held together.
static constexpr size_t kMaxHeldApart = 8;
/// Keeps sums over any function from overflowing.
static constexpr int64_t kMaxCountedBytes = int64_t(1) << 62;

static Span getHeldSpan(Value buffer, const BufferFlow &flow) {
  Span span = flow.getOrder().getSpan(buffer.getDefiningOp());
  span.last = std::max(span.last, getInferredReach(buffer, flow).last);
  if (Operation *free = flow.getCertainFree(buffer))
    span.last = flow.getOrder().getSpan(free).last;
  else if (hasAny(flow.getFacts(buffer).fate, Fate::Escapes))
    span.last =
        flow.getOrder().getEnd(&flow.getFunction().front(), /*position=*/~0u);
  return span;
}

Workspace::Workspace(FunctionPlan &plan, MutableArrayRef<PackedArena> arenas,
                     const DenseMap<Operation *, WorkspaceNeeds> &calleeNeeds)
    : plan(plan), arenas(arenas) {
  for (PackedArena &packed : arenas) {
    const Arena &arena = packed.arena;
    Holding holding{plan.order.getSpan(arena.isTrivial() ? arena.getExample()
                                                         : arena.begin),
                    {},
                    nullptr,
                    &packed};
    for (const Slot *slot : arena.slots)
      holding.span.last =
          std::max({holding.span.last, slot->reach.last, slot->live.last});
    if (arena.isStatic())
      holding.bytes = packed.layout.plan.height;
    memories[describeMemory(arena.getExample())].push_back(holding);
  }
  for (const UnplannedBuffer &buffer : plan.unplanned) {
    auto alloc = cast<AllocOp>(buffer.allocation);
    addBuffer(alloc, describeMemory(alloc));
  }
  addForeignBuffers();
  plan.flow.getFunction()->walk([&](CallOpInterface call) {
    Calls::Node *callee = plan.flow.getCalls().getCallee(call);
    if (callee && plan.order.isReachable(call->getBlock()))
      for (const auto &[memory, bytes] : calleeNeeds.lookup(callee->function))
        memories[memory].push_back({plan.order.getSpan(call), bytes, call});
  });
  // An arena that begins at a call is allocated before that call's results.
  auto getRank = [](const Holding &holding) {
    auto result = cast_if_present<OpResult>(holding.buffer);
    return std::tuple(holding.span.first,
                      result ? result.getResultNumber() + 1 : 0, holding.arena);
  };
  for (Holdings &holdings : llvm::make_second_range(memories))
    llvm::sort(holdings, [&](const Holding &a, const Holding &b) {
      return getRank(a) < getRank(b);
    });
}

void Workspace::addBuffer(Value buffer, const std::string &memory) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  const DataLayout &layout = plan.sizes.getDataLayout();
  Operation *op = buffer.getDefiningOp();
  if (type && getElementLayout(type.getElementType(), layout) &&
      plan.order.isReachable(op->getBlock()) &&
      !plan.flow.getCalls().isDeviceCode(op) &&
      !hasAny(plan.flow.getFacts(buffer).fate, Fate::Returned))
    memories[memory].push_back({getHeldSpan(buffer, plan.flow),
                                getStaticByteSize(type, layout), op, nullptr,
                                buffer});
}

/// Adds what was not imported, and what callees allocate to return it.
void Workspace::addForeignBuffers() {
  const BufferFlow &flow = plan.flow;
  for (Value value : flow.getValues()) {
    if (value.getDefiningOp<memref::AllocOp>())
      addBuffer(value, describeMemory(Scope::Host, -1));
    if (flow.getOrigin(value) != Origin::Call ||
        flow.getSummary(value).mayBeBorrowed())
      continue;
    Allocator allocator = flow.getSummary(value).allocator;
    if (allocator.kind == Allocator::MemRef ||
        allocator.kind == Allocator::Devmem)
      addBuffer(value, describeMemory(allocator.scope, allocator.device));
  }
}

Workspace::Profile Workspace::getProfile(const Holdings &holdings) {
  std::map<unsigned, APInt> steps;
  auto step = [&](unsigned position) -> APInt & {
    return steps.try_emplace(position, 128, 0).first->second;
  };
  step(0);
  for (const Holding &holding : holdings) {
    step(holding.span.first) += holding.bytes.value_or(0);
    step(holding.span.last + 1) -= holding.bytes.value_or(0);
  }
  Profile profile;
  APInt total(128, 0);
  for (const auto &[position, change] : steps)
    profile[position] = (total += change).getLimitedValue(kMaxCountedBytes);
  return profile;
}

template <typename Iterator>
static std::pair<unsigned, int64_t> findPeak(Iterator begin, Iterator end) {
  return *std::max_element(begin, end, llvm::less_second());
}

SmallVector<std::pair<int64_t, Location>>
Workspace::findLargest(ArrayRef<const Holding *> holdings) const {
  SmallVector<std::pair<int64_t, Location>> buffers;
  for (const Holding *holding : holdings) {
    if (!holding->arena) {
      buffers.emplace_back(holding->bytes.value_or(kMaxCountedBytes),
                           holding->op->getLoc());
      continue;
    }
    const auto &[arena, layout] = *holding->arena;
    int64_t peak = packing::findPeak(layout.buffers).time;
    for (auto [slot, buffer] : llvm::zip(arena.slots, layout.buffers))
      if (packing::liveBytes(buffer, peak))
        buffers.emplace_back(buffer.size,
                             slot->buffers.front().alloc->getLoc());
  }
  llvm::sort(buffers, [](const auto &a, const auto &b) {
    return a.first != b.first
               ? a.first > b.first
               : formatLocation(a.second) < formatLocation(b.second);
  });
  buffers.truncate(std::min(buffers.size(), kBuffersNamed));
  return buffers;
}

static std::string describeWorkspace(StringRef memory,
                                     FunctionOpInterface function) {
  return ("for the workspace of @" + function.getName() + " (" + memory + ")")
      .str();
}

LogicalResult Workspace::fit(StringRef memory, Holdings &holdings, Limit limit,
                             unsigned effort) {
  DenseSet<const Holding *> retried;
  while (true) {
    Profile profile = getProfile(holdings);
    auto [position, need] = findPeak(profile.begin(), profile.end());
    if (need <= limit.bytes)
      return success();

    SmallVector<const Holding *> held;
    Holding *loose = nullptr;
    int64_t waste = 0;
    for (Holding &holding : holdings) {
      if (!holding.bytes || !holding.span.contains(position))
        continue;
      held.push_back(&holding);
      int64_t own = holding.arena ? *holding.bytes -
                                        holding.arena->layout.plan.provedBound
                                  : 0;
      waste += own;
      if (own && !retried.contains(&holding))
        loose = &holding;
    }
    if (loose && need - waste <= limit.bytes) {
      retried.insert(loose);
      Layout &layout = loose->arena->layout;
      packing::Options options;
      options.capacity = std::max(layout.plan.provedBound,
                                  *loose->bytes - (need - limit.bytes));
      options.effort = std::max(
          effort, std::min(effort + kExtraEffort, packing::kMaxEffort - 1));
      FailureOr<Layout> tighter = layOutStatic(loose->arena->arena, options);
      if (succeeded(tighter) && tighter->plan.height < layout.plan.height)
        layout = std::move(*tighter);
      loose->bytes = layout.plan.height;
      continue;
    }

    FunctionOpInterface function = plan.flow.getFunction();
    InFlightDiagnostic error = limit.emitExcess(
        function.getLoc(), need, describeWorkspace(memory, function));
    for (auto [bytes, loc] : findLargest(held))
      error.attachNote(loc) << bytes << " bytes from here are live at the peak";
    if (need - waste <= limit.bytes)
      error.attachNote() << "a tighter plan may exist; raise 'effort'";
    return error;
  }
}

LogicalResult Workspace::fit(Limit limit, unsigned effort) {
  for (auto &[memory, holdings] : memories)
    if (failed(fit(memory, holdings, limit, effort)))
      return failure();
  return success();
}

/// The size of `buffer`, in front of its allocation or after its call.
static Value createBytes(OpBuilder &builder, Value buffer) {
  Operation *op = buffer.getDefiningOp();
  auto type = cast<MemRefType>(buffer.getType());
  SmallVector<Value> extents;
  if (auto alloc = dyn_cast<AllocOp>(op))
    extents = alloc.getDynamicSizes();
  else if (auto original = dyn_cast<memref::AllocOp>(op))
    extents = original.getDynamicSizes();
  else
    for (int64_t dimension = 0; dimension < type.getRank(); ++dimension)
      if (type.isDynamicDim(dimension))
        extents.push_back(
            memref::DimOp::create(builder, op->getLoc(), buffer, dimension));
  SmallVector<int64_t> factors = {
      getVerifiedLayout(op, type.getElementType()).size};
  llvm::copy_if(type.getShape(), std::back_inserter(factors),
                ShapedType::isStatic);
  return SizeOp::create(builder, op->getLoc(), extents,
                        multiplySizes(factors).value_or(INT64_MAX));
}

void Workspace::addRunTimeChecks(Limit limit,
                                 ArrayRef<ArenaAllocation> allocations) const {
  DominanceInfo dominance(plan.flow.getFunction());
  for (const auto &[memory, holdings] : memories) {
    Profile profile = getProfile(holdings);
    // The dynamic allocations that are held, each with the sum up to it.
    struct Held {
      const Holding *holding;
      Block *block;
      Value bytes, sum;
    };
    SmallVector<Held> held;
    DenseMap<Operation *, Operation *> lastCheckOfCall;
    for (const Holding &holding : holdings) {
      if (holding.bytes)
        continue;
      Value buffer =
          holding.arena
              ? allocations[holding.arena - arenas.data()].alloc->getResult(0)
              : holding.buffer;
      Operation *op = buffer.getDefiningOp();
      OpBuilder builder(op);
      if (!isAllocation(op))
        builder.setInsertionPointAfter(lastCheckOfCall.lookup_or(op, op));
      Location loc = op->getLoc();
      auto isOver = [&](const Held &old) {
        return old.holding->span.last < holding.span.first ||
               !dominance.dominates(old.block, op->getBlock());
      };
      // A sum may have been redone in a block that has been left since.
      auto isStale = [&](const Held &old) {
        return isOver(old) ||
               !dominance.dominates(Value(old.sum).getParentBlock(),
                                    op->getBlock());
      };
      size_t kept = llvm::find_if(held, isStale) - held.begin();
      llvm::erase_if(held, isOver);
      held.push_back(
          {&holding, op->getBlock(), createBytes(builder, buffer), {}});
      for (size_t index = kept; index < held.size(); ++index)
        held[index].sum =
            index == 0
                ? held[index].bytes
                : arith::AddIOp::create(builder, loc, held[index - 1].sum,
                                        held[index].bytes);

      auto getFixed = [&](unsigned first, unsigned last) {
        return findPeak(std::prev(profile.upper_bound(first)),
                        profile.upper_bound(last))
            .second;
      };
      auto addFixed = [&](Value sum, int64_t fixed) {
        return builder.createOrFold<arith::AddIOp>(
            loc, sum, createIndex(builder, loc, fixed));
      };
      // The static peak may come when some of those have been freed.
      auto [first, last] = holding.span;
      std::set<unsigned> ends = {last};
      if (held.size() <= kMaxHeldApart)
        for (const Held &old : held)
          ends.insert(std::min(old.holding->span.last, last));
      int64_t fixed = getFixed(first, *ends.begin());
      Value need = addFixed(held.back().sum, fixed);
      for (unsigned end : ends) {
        int64_t later = getFixed(first, end);
        if (later <= std::exchange(fixed, later))
          continue;
        Value sum = addFixed(held.back().bytes, later);
        for (const Held &old : llvm::drop_end(held))
          if (old.holding->span.last >= end)
            sum = arith::AddIOp::create(builder, loc, sum, old.bytes);
        need = arith::MaxSIOp::create(builder, loc, need, sum);
      }
      std::string detail = describeWorkspace(memory, plan.flow.getFunction());
      llvm::ListSeparator separator;
      detail += ", whose largest buffers come from ";
      for (auto [bytes, source] : findLargest(&holding))
        detail += (StringRef(separator) + formatLocation(source)).str();
      lastCheckOfCall[op] =
          BoundOp::create(builder, loc, need, limit.bytes, limit.name, detail);
    }
  }
}

void Workspace::handUp(size_t arena) {
  for (Holdings &holdings : llvm::make_second_range(memories))
    llvm::erase_if(holdings, [&](const Holding &holding) {
      return holding.arena == &arenas[arena];
    });
}

WorkspaceNeeds Workspace::getNeeds() const {
  WorkspaceNeeds needs;
  for (const auto &[memory, holdings] : memories) {
    Profile profile = getProfile(holdings);
    if (int64_t need = findPeak(profile.begin(), profile.end()).second)
      needs[memory] = need;
  }
  return needs;
}
