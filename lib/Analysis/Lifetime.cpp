//===- Lifetime.cpp - When a buffer's memory is needed --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Analysis/Lifetime.h"

#include "devmem/Analysis/Completion.h"

using namespace mlir;
using namespace mlir::devmem;

const ProgramOrder::Loop *
mlir::devmem::getCarryingLoop(Value root, const BufferFlow &flow) {
  const ProgramOrder::Loop *carrying = nullptr;
  for (const auto *loop = flow.getOrder().getLoop(root.getParentBlock());
       loop && flow.getFacts(root).reach.first <= loop->extent.first;
       loop = loop->parent)
    carrying = loop;
  return carrying;
}

size_t mlir::devmem::countEarlierBuffers(Value root, const BufferFlow &flow) {
  // One that is dead may wait for the end of the iteration to be freed.
  return std::max<size_t>(flow.findSurvivors(root).size(), 1);
}

Span mlir::devmem::getInferredReach(Value root, const BufferFlow &flow) {
  const BufferFacts &facts = flow.getFacts(root);
  const ProgramOrder &order = flow.getOrder();
  Span reach = facts.reach;
  if (hasAny(facts.fate, Fate::AddressTaken)) {
    Block *block = order.getCoveringBlock(root.getParentBlock(), reach);
    // The address may be used in any block that this one dominates.
    if (!block->hasNoSuccessors())
      reach.last = order.getEnd(block, /*position=*/~0u);
    else
      reach.last = order.getEnd(block, reach.last);
  }
  return reach;
}

Span mlir::devmem::getHeldSpan(Value buffer, const BufferFlow &flow) {
  Span span = flow.getOrder().getSpan(buffer.getDefiningOp());
  span.last = std::max(span.last, getInferredReach(buffer, flow).last);
  if (Operation *free = flow.getCertainFree(buffer))
    span.last = flow.getOrder().getSpan(free).last;
  else if (hasAny(flow.getFacts(buffer).fate, Fate::Escapes | Fate::Returned))
    span.last =
        flow.getOrder().getEnd(&flow.getFunction().front(), /*position=*/~0u);
  return span;
}

std::variant<Lifetime, Obstacle>
mlir::devmem::findLifetime(Operation *allocation, const BufferFlow &flow) {
  return findLifetime(allocation, flow, isInferred(allocation));
}

std::variant<Lifetime, Obstacle>
mlir::devmem::findLifetime(Operation *allocation, const BufferFlow &flow,
                           bool isInferred) {
  Value buffer = allocation->getResult(0);
  const BufferFacts &facts = flow.getFacts(buffer);
  const ProgramOrder &order = flow.getOrder();
  unsigned position = order.getSpan(allocation).first;
  if (!order.isReachable(allocation->getBlock()))
    return Obstacle{"it is allocated in unreachable code",
                    "run --canonicalize first"};

  Lifetime lifetime;
  lifetime.live =
      facts.accesses.empty() ? Span{position, position} : facts.accesses;
  if ((lifetime.free = flow.getCertainFree(buffer))) {
    unsigned end = order.getSpan(lifetime.free).first;
    if (isAsynchronous(lifetime.free)) {
      if (hasAny(facts.fate, Fate::Hidden))
        return explainHiddenUse(facts);
      end = std::max(end, facts.reach.last);
    }
    lifetime.reach = {position, end};
    lifetime.live.first = std::clamp(lifetime.live.first, position, end);
    lifetime.live.last = hasAny(facts.fate, Fate::Hidden | Fate::Busy)
                             ? end
                             : std::clamp(lifetime.live.last, position, end);
    return lifetime;
  }

  if (hasAny(facts.fate, isInferred ? Fate::Escapes : Fate::Hidden))
    return explainHiddenUse(facts);
  if (hasAny(facts.fate, Fate::Returned))
    return Obstacle{"it is returned from its function",
                    "have the caller allocate it, and pass it in"};
  if (hasAny(facts.fate, Fate::Freed))
    return Obstacle{
        "it is not certain which free ends its life",
        "if the block that allocates it has its last use, free it there"};
  if (!isInferred)
    return Obstacle{"it is never freed",
                    "free it after its last use, or set ownership=infer"};
  if (getCarryingLoop(buffer, flow))
    return Obstacle{"it outlives the loop iteration that allocates it", ""};

  lifetime.reach = getInferredReach(buffer, flow);
  if (hasAny(facts.fate, Fate::AddressTaken))
    lifetime.live.last = lifetime.reach.last;
  return lifetime;
}
