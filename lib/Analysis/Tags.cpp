//===- Tags.cpp - Which wait ends a transfer with a tag -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A wait on a tag ends one transfer, and nothing says which if several are in
// flight. So a transfer ends at the next wait that leaves none.
//
//===----------------------------------------------------------------------===//

#include "Waits.h"

#include "Interfaces/Queries.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/SetVector.h"

#include <map>

using namespace mlir;
using namespace mlir::devmem;

/// The ops that start or await work on `tag`, through any view. None if another
/// op may do so too.
static std::optional<SmallVector<Operation *>> findEvents(Value tag) {
  llvm::SmallSetVector<Value, 4> views;
  llvm::SetVector<Operation *, SmallVector<Operation *>> events;
  views.insert(tag);
  for (size_t next = 0; next < views.size(); ++next) {
    for (OpOperand &use : views[next].getUses()) {
      BufferOpInterface op(use.getOwner());
      if (llvm::is_contained(op.getWorkSignals(), use.get()))
        events.insert(op);
      else if (std::optional<BufferAlias> view = matchView(op))
        views.insert(view->value);
      else if (hasAny(getEffect(use), BufferEffect::Keep) ||
               !op.getBufferAliases().empty())
        return std::nullopt;
    }
  }
  return events.takeVector();
}

/// Which element of `tag` an event is on, if that is a constant.
static std::optional<SmallVector<int64_t>> getElement(Operation *event,
                                                      Value tag) {
  ElementIndex element = BufferOpInterface(event).getAccessedElement();
  if (!element.buffer || element.buffer->get() != tag)
    return std::nullopt;
  auto indices = getConstantIntValues(getAsOpFoldResult(element.indices));
  return indices && element.map ? element.map.compose(*indices) : indices;
}

namespace {
/// Counts the transfers that are in flight, to find the waits that leave none.
class Counter {
public:
  Counter(ArrayRef<Operation *> events, Region *home) {
    DenseSet<Operation *> seen;
    for (Operation *op : events) {
      for (; seen.insert(op).second; op = op->getParentOp()) {
        steps[op->getBlock()].push_back(op);
        if (op->getParentRegion() == home)
          break;
      }
    }
    for (auto &[block, ops] : steps)
      llvm::sort(ops, std::mem_fn(&Operation::isBeforeInBlock));
    int64_t inFlight = 0;
    isExact = count(*home, inFlight, /*runsOnce=*/true);
  }

  bool isExact;
  SmallVector<Operation *> finalWaits;

private:
  /// Code that may be skipped or repeated must leave the count as it was.
  bool count(Region &region, int64_t &inFlight, bool runsOnce) {
    for (Block &block : region) {
      int64_t before = inFlight;
      for (Operation *op : steps.lookup(&block))
        if (!count(op, inFlight))
          return false;
      if (inFlight != before && !(runsOnce && region.hasOneBlock()))
        return false;
    }
    return true;
  }

  bool count(Operation *op, int64_t &inFlight) {
    if (op->getNumRegions())
      return !isAsynchronous(op) &&
             llvm::all_of(op->getRegions(), [&](Region &region) {
               return count(region, inFlight,
                            getExecution(op) == Execution::Once);
             });
    inFlight += BufferOpInterface(op).waitsForWork() ? -1 : 1;
    if (inFlight == 0)
      finalWaits.push_back(op);
    return inFlight >= 0;
  }

  DenseMap<Block *, SmallVector<Operation *, 2>> steps;
};
} // namespace

TagWaits mlir::devmem::findTagWaits(Value tag) {
  Provider provider = getAllocatingProvider(tag.getDefiningOp());
  bool isArgument =
      isa<BlockArgument>(tag) && tag.getParentBlock()->isEntryBlock() &&
      isa<FunctionOpInterface>(tag.getParentBlock()->getParentOp());
  std::optional<SmallVector<Operation *>> events = findEvents(tag);
  if (!events || (provider == Provider::None && !isArgument))
    return TagWaits();

  std::map<SmallVector<int64_t>, SmallVector<Operation *>> byElement;
  for (Operation *event : *events) {
    std::optional<SmallVector<int64_t>> element = getElement(event, tag);
    if (!element) {
      byElement.clear();
      byElement.emplace(SmallVector<int64_t>(), *events);
      break;
    }
    byElement[*element].push_back(event);
  }

  TagWaits waits;
  bool isExact = true;
  for (const auto &[element, ops] : byElement) {
    Counter counter(ops, tag.getParentRegion());
    isExact &= counter.isExact;
    WaitList list(counter.finalWaits);
    if (counter.isExact)
      for (Operation *op : ops)
        waits.proved[op] = list.findNext(op);
  }
  // Nobody else can wait on a tag that the function has allocated.
  if (!isExact && !isArgument && provider != Provider::Global)
    waits.all = llvm::filter_to_vector(*events, [](Operation *op) {
      return BufferOpInterface(op).waitsForWork();
    });
  return waits;
}
