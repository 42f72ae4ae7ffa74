//===- MemoryProfile.cpp - A function's live bytes ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "MemoryProfile.h"

#include "InPlace.h"
#include "devmem/Analysis/Lifetime.h"
#include "devmem/Dialect/Sizes.h"

using namespace mlir;
using namespace mlir::devmem;

double mlir::devmem::getTypicalBytes(MemRefType type,
                                     const DataLayout &layout) {
  std::optional<ElementLayout> element =
      getElementLayout(type.getElementType(), layout);
  double bytes = element ? element->size : 1;
  for (int64_t extent : type.getShape())
    bytes = std::min(
        bytes * (ShapedType::isDynamic(extent) ? kTypicalExtent : extent),
        0x1p63);
  return bytes;
}

void MemoryUse::add(const Memory &memory, Span span, double bytes,
                    bool isResult) {
  Levels &levels = memories[memory];
  levels.all.add(span, bytes);
  if (!isResult)
    levels.temporaries.add(span, bytes);
}

Peaks MemoryUse::getPeaks(const Memory &memory, Span span) const {
  const auto *found = memories.find(memory);
  if (found == memories.end())
    return {};
  return {found->second.all.getPeak(span).bytes,
          found->second.temporaries.getPeak(span).bytes};
}

Peaks MemoryUse::getPeaks(Span span) const {
  Peaks sums;
  for (const Memory &memory : llvm::make_first_range(memories)) {
    Peaks own = getPeaks(memory, span);
    sums = {sums.all + own.all, sums.temporaries + own.temporaries};
  }
  return sums;
}

bool MemoryUse::isAbove(const MemoryUse &other) const {
  return llvm::any_of(llvm::make_first_range(memories),
                      [&](const Memory &memory) {
                        return getPeaks(memory, {0, ~0u})
                            .isAbove(other.getPeaks(memory, {0, ~0u}));
                      });
}

MemoryProfile::MemoryProfile(const BufferFlow &flow) {
  DataLayout layout = DataLayout::closest(flow.getFunction());
  for (Operation *op : flow.getAllocations()) {
    Value allocated = op->getResult(0);
    const BufferFacts &facts = flow.getFacts(allocated);
    Buffer &buffer = buffers[allocated];
    buffer = {Memory::of(op),
              getTypicalBytes(cast<MemRefType>(allocated.getType()), layout),
              getHeldSpan(allocated, flow), hasAny(facts.fate, Fate::Returned)};
    auto lifetime = findLifetime(op, flow, /*isInferred=*/true);
    if (auto *proved = std::get_if<Lifetime>(&lifetime))
      buffer.live = proved->live;
    else if (buffer.isResult) // Until it is touched, it can hold temporaries.
      buffer.live.first = facts.accesses.first;
  }
  flow.getFunction()->walk([&](Operation *op) {
    offerInPlacePairs(op, flow, [&](Value input, Value output) {
      Buffer &from = buffers[input], &to = buffers[output];
      if (to.isResult || !(from.memory == to.memory))
        return false;
      to.live.first = from.live.last + 1;
      return true;
    });
  });
  for (Operation *op : flow.getAllocations()) {
    const Buffer &buffer = get(op->getResult(0));
    use.add(buffer.memory, buffer.live, buffer.bytes, buffer.isResult);
  }
}

void MemoryProfile::setLifetime(Value allocated, Span live) {
  Buffer &buffer = buffers[allocated];
  use.add(buffer.memory, std::exchange(buffer.live, live), -buffer.bytes,
          buffer.isResult);
  use.add(buffer.memory, live, buffer.bytes, buffer.isResult);
}

bool MemoryProfile::tryChange(ArrayRef<std::pair<Value, Span>> lifetimes) {
  Peaks before = getPeaks();
  SmallVector<Span> old;
  for (auto [allocated, live] : lifetimes) {
    old.push_back(get(allocated).live);
    setLifetime(allocated, live);
  }
  if (!getPeaks().isAbove(before))
    return true;
  for (auto [change, live] : llvm::zip(lifetimes, old))
    setLifetime(change.first, live);
  return false;
}
