//===- InsertFrees.cpp - Free the inferred buffers ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each source of buffers, be it an allocation or a call, frees its own. If its
// buffers stay in its block, that is one free after the last use. If not, it
// notes them in a few cells on the stack, and frees those that no live value
// points to: before it runs again, and after the last use. This needs no change
// to any loop, branch or signature, so it works for all of them.
//
//===----------------------------------------------------------------------===//

#include "InsertFrees.h"

#include "../Utils.h"
#include "devmem/Analysis/Lifetime.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::devmem;

namespace {
/// An op result that may be a fresh, inferred buffer.
struct Source {
  Value buffer;
  Allocator allocator;
  /// The block that covers all its uses, and the points after them.
  Block *home = nullptr;
  SmallVector<Operation *, 1> ends;
  bool needsCells = false;
  /// Whether it may run again before `ends`, and which aliases then live on.
  bool repeats = false;
  SmallVector<Value> survivors;
};

/// A value that may point into a source's buffer.
struct Alias {
  Value value;
  bool isShifted;
};

class FreeInserter {
public:
  FreeInserter(const Source &source, const BufferFlow &flow)
      : source(source), flow(flow), site(source.buffer.getDefiningOp()),
        loc(site->getLoc()), builder(site) {}

  void insert() {
    if (source.needsCells)
      return insertWithCells();
    builder.setInsertionPointAfter(site);
    Value isOwned = createOwnershipTest();
    for (Operation *end : source.ends) {
      setInsertionPoint(builder, source.home, end);
      when(isOwned, [&] { createFree(source.buffer); });
    }
  }

private:
  /// A null condition always holds.
  void when(Value condition, function_ref<void()> createBody) {
    OpBuilder::InsertionGuard guard(builder);
    if (condition)
      builder.setInsertionPoint(
          scf::IfOp::create(builder, loc, condition).thenYield());
    createBody();
  }

  /// An `i1` that says that none of `tests` holds, or null if there are none.
  Value noneOf(ArrayRef<Value> tests) {
    if (tests.empty())
      return nullptr;
    Value any = tests.front();
    for (Value test : tests.drop_front())
      any = arith::OrIOp::create(builder, loc, any, test);
    return arith::XOrIOp::create(
        builder, loc, any, arith::ConstantIntOp::create(builder, loc, 1, 1));
  }

  /// A call's result is fresh unless it is something else that it may be.
  Value createOwnershipTest() {
    auto call = dyn_cast<CallOpInterface>(site);
    if (!call)
      return nullptr;
    const ResultSummary &summary = flow.getSummary(source.buffer);
    SmallVector<Value> borrowed, tests;
    for (unsigned argument : summary.arguments)
      borrowed.push_back(call.getArgOperands()[argument]);
    for (unsigned sibling : summary.siblings)
      if (sibling < cast<OpResult>(source.buffer).getResultNumber())
        borrowed.push_back(site->getResult(sibling));
    for (FlatSymbolRefAttr name : summary.globals) {
      auto global =
          SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(site, name);
      borrowed.push_back(
          memref::GetGlobalOp::create(builder, loc, global.getType(), name));
    }
    for (Value other : borrowed)
      tests.push_back(createAliasTest(builder, loc, other, source.buffer,
                                      summary.isShifted, EndOfBuffer::Inside));
    return noneOf(tests);
  }

  void createFree(Value buffer) {
    if (auto alloc = dyn_cast<AllocOp>(site))
      DeallocOp::create(builder, loc, reuse(alloc.getDevice()),
                        alloc.getScope(), reuse(alloc.getPool()),
                        /*stream=*/Value(), buffer);
    else if (source.allocator.kind == Allocator::Devmem)
      DeallocOp::create(builder, loc,
                        arith::ConstantIntOp::create(
                            builder, loc, source.allocator.device, 32),
                        source.allocator.scope, buffer);
    else if (source.allocator.kind == Allocator::Gpu)
      gpu::DeallocOp::create(builder, loc, Type(), ValueRange(), buffer);
    else
      memref::DeallocOp::create(builder, loc, buffer);
  }

  /// An operand of the allocation, for use in a free.
  Value reuse(Value operand) {
    return operand && source.needsCells ? rematerialize(builder, operand)
                                        : operand;
  }

  void insertWithCells() {
    createCells();
    SmallVector<Alias> survivors;
    for (Value value : source.survivors)
      survivors.push_back({value, flow.isShifted(value)});
    builder.setInsertionPoint(site);
    if (source.repeats)
      release(survivors);
    builder.setInsertionPointAfter(site);
    when(createOwnershipTest(),
         [&] { when(createNonNullTest(), [&] { remember(); }); });

    for (Operation *end : source.ends) {
      setInsertionPoint(builder, source.home, end);
      SmallVector<Alias> returned;
      if (end && llvm::is_contained(flow.getReturns(), end))
        for (Value value : end->getOperands())
          if (isBuffer(value) &&
              hasAny(flow.getFacts(source.buffer).fate, Fate::Returned))
            returned.push_back({value, flow.isShifted(value)});
      release(returned);
    }
  }

  /// Outside all sequential loops, so that the stack does not grow.
  void createCells() {
    Region *region = source.home->getParent();
    while (getExecution(region->getParentOp()) != Execution::Concurrent)
      region = region->getParentRegion();
    builder.setInsertionPointToStart(&region->front());
    int64_t count = source.survivors.size() + 1;
    cells = memref::AllocaOp::create(
        builder, loc, MemRefType::get(count, source.buffer.getType()));
    isOccupied = memref::AllocaOp::create(
        builder, loc, MemRefType::get(count, builder.getI1Type()));
    forEachCell([&](Value cell) { setOccupied(cell, false); });
  }

  void forEachCell(function_ref<void(Value)> createBody) {
    OpBuilder::InsertionGuard guard(builder);
    Value cell = createIndex(builder, loc, 0);
    if (!source.survivors.empty()) {
      Value count = createIndex(builder, loc, source.survivors.size() + 1);
      auto loop = scf::ForOp::create(builder, loc, cell, count,
                                     createIndex(builder, loc, 1));
      builder.setInsertionPointToStart(loop.getBody());
      cell = loop.getInductionVar();
    }
    createBody(cell);
  }

  void setOccupied(Value cell, bool occupied) {
    memref::StoreOp::create(
        builder, loc, arith::ConstantIntOp::create(builder, loc, occupied, 1),
        isOccupied, cell);
  }

  /// An empty buffer may be null. That needs no free, and a null survivor would
  /// keep every cell that held one.
  Value createNonNullTest() {
    auto type = cast<ShapedType>(source.buffer.getType());
    if (source.survivors.empty() ||
        (type.hasStaticShape() && !llvm::is_contained(type.getShape(), 0)))
      return nullptr;
    Value address = createAddress(builder, loc, source.buffer);
    return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ne,
                                 address, createIndex(builder, loc, 0));
  }

  /// Each survivor keeps one cell at most, so one is free.
  void remember() {
    Value chosen = createIndex(builder, loc, source.survivors.size());
    for (size_t index = 0; index < source.survivors.size(); ++index) {
      Value cell = createIndex(builder, loc, index);
      Value occupied = memref::LoadOp::create(builder, loc, isOccupied, cell);
      chosen = arith::SelectOp::create(builder, loc, occupied, chosen, cell);
    }
    memref::StoreOp::create(builder, loc, source.buffer, cells, chosen);
    setOccupied(chosen, true);
  }

  /// Frees the buffers that none of `kept` points into.
  void release(ArrayRef<Alias> kept) {
    forEachCell([&](Value cell) {
      when(memref::LoadOp::create(builder, loc, isOccupied, cell), [&] {
        Value buffer = memref::LoadOp::create(builder, loc, cells, cell);
        SmallVector<Value> tests;
        for (const Alias &alias : kept)
          tests.push_back(createAliasTest(builder, loc, buffer, alias.value,
                                          alias.isShifted));
        when(noneOf(tests), [&] {
          createFree(buffer);
          setOccupied(cell, false);
        });
      });
    });
  }

  static Value rematerialize(OpBuilder &builder, Value value) {
    if (auto pool = value.getDefiningOp<DefaultPoolOp>();
        pool && matchPattern(pool.getDevice(), m_Constant())) {
      IRMapping device;
      device.map(pool.getDevice(), copyIfConstant(builder, pool.getDevice()));
      return builder.clone(*pool, device)->getResult(0);
    }
    return copyIfConstant(builder, value);
  }

  const Source &source;
  const BufferFlow &flow;
  Operation *site;
  Location loc;
  OpBuilder builder;
  Value cells, isOccupied;
};
} // namespace

static void warnNeverFreed(Operation *op, const Obstacle &obstacle) {
  InFlightDiagnostic warning = emitWarning(op->getLoc());
  warning << "this buffer is never freed, because " << obstacle.reason;
  if (obstacle.cause)
    warning.attachNote(obstacle.cause->getLoc()) << "from here on";
}

/// Whether the device and pool of `site` are at hand wherever the
/// frees of `source` go.
static bool canFreeFromHome(Operation *site, const Source &source,
                            const BufferFlow &flow) {
  auto alloc = dyn_cast<AllocOp>(site);
  if (!alloc)
    return true;
  const ProgramOrder &order = flow.getOrder();
  auto isAtHand = [&](Value value) {
    if (!value)
      return true;
    if (auto pool = value.getDefiningOp<DefaultPoolOp>();
        pool && matchPattern(pool.getDevice(), m_Constant()))
      return true;
    Block *block = value.getParentBlock();
    return matchPattern(value, m_Constant()) || block == source.home ||
           order.getDefinition(value) < order.getSpan(source.home).first;
  };
  return isAtHand(alloc.getDevice()) && isAtHand(alloc.getPool());
}

static bool isAlwaysReturned(Value buffer, const BufferFlow &flow) {
  return !flow.getOrder().getLoop(buffer.getParentBlock()) &&
         llvm::all_of(flow.getReturns(), [&](Operation *exit) {
           return llvm::any_of(exit->getOperands(), [&](Value value) {
             return isBuffer(value) && flow.getUniqueRoot(value) == buffer;
           });
         });
}

/// Decides how `buffer` is freed, if it is this function's to free.
static std::optional<Source> findSource(Value buffer, const Calls::Node &node,
                                        const BufferFlow &flow) {
  Operation *site = buffer.getDefiningOp();
  const ProgramOrder &order = flow.getOrder();
  const BufferFacts &facts = flow.getFacts(buffer);
  Source source;
  source.buffer = buffer;
  std::optional<Obstacle> obstacle;
  if (flow.getOrigin(buffer) == Origin::Allocation && isInferred(site)) {
    source.allocator = Allocator::of(site);
  } else if (flow.getOrigin(buffer) == Origin::Call &&
             flow.getSummary(buffer).isInferred) {
    const ResultSummary &summary = flow.getSummary(buffer);
    // The callee has warned of it.
    if (hasAny(summary.fate, Fate::Escapes))
      return std::nullopt;
    source.allocator = summary.allocator;
    if (summary.mayBeUnknown || summary.allocator.kind == Allocator::Mixed)
      obstacle = {"its allocator cannot be told from outside the callee", ""};
  } else {
    return std::nullopt;
  }

  bool isReturned = hasAny(facts.fate, Fate::Returned);
  // A caller gets it inside a future, whose readers cannot be followed.
  if (isReturned && isa<async::FuncOp>(node.function) &&
      !node.callSites.empty() && !hasAny(facts.fate, Fate::Escapes))
    warnNeverFreed(site, {"it is returned as an async value", ""});
  if (hasAny(facts.fate, Fate::Escapes))
    obstacle = explainHiddenUse(facts);
  else if (isReturned && isAlwaysReturned(buffer, flow))
    return std::nullopt;
  if (!order.isReachable(site->getBlock()) || hasAny(facts.fate, Fate::Freed))
    return std::nullopt;

  Span reach = getInferredReach(buffer, flow);
  source.home = order.getCoveringBlock(site->getBlock(), reach);
  source.needsCells = source.home != site->getBlock() || isReturned;
  if (!obstacle && !canFreeFromHome(site, source, flow))
    obstacle = {"it outlives the value of its device or pool", ""};
  if (obstacle) {
    warnNeverFreed(site, *obstacle);
    return std::nullopt;
  }
  // A return may come on a path where the last use does not.
  if (isReturned && source.home->isEntryBlock())
    reach.last = order.getEnd(source.home, /*position=*/~0u);
  source.ends = order.getPointsAfter(source.home, reach.last);
  source.repeats =
      order.getLoop(site->getBlock()) != order.getLoop(source.home);
  if (source.repeats)
    source.survivors = flow.findSurvivors(buffer);
  return source;
}

void mlir::devmem::insertFrees(ModuleOp module) {
  SmallVector<Operation *> marked;
  module.walk([&](Operation *op) {
    if (isInferred(op))
      marked.push_back(op);
  });
  if (marked.empty())
    return;
  // A free follows the host's wait for the last use, when the stream may be
  // gone. So neither it nor its allocation is ordered on one.
  for (Operation *op : marked)
    if (auto alloc = dyn_cast<AllocOp>(op))
      alloc.getStreamMutable().clear();

  ModuleBuffers buffers(module);
  for (const Calls::Node *node : buffers.getCalls().getBottomUpOrder()) {
    const BufferFlow &flow = buffers.getFlow(node);
    SmallVector<Source, 0> sources;
    for (Value value : flow.getValues())
      if (std::optional<Source> source = findSource(value, *node, flow))
        sources.push_back(std::move(*source));
    for (const Source &source : sources)
      FreeInserter(source, flow).insert();
  }
  for (Operation *op : marked)
    setInferred(op, false);
}
