//===- Footprint.cpp - The bytes that some slots take over time -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Footprint.h"

#include "Arenas.h"

using namespace mlir;
using namespace mlir::devmem;

double mlir::devmem::getWeight(const Slot &slot) {
  return slot.bytes.isConstant()
             ? toPackingBuffer(slot, slot.bytes.coefficient).size
             : slot.bytes.coefficient;
}

Footprint::Footprint(ArrayRef<const Slot *> slots,
                     function_ref<Span(const Slot &)> getSpan) {
  std::map<Unit, SmallVector<std::pair<unsigned, double>>> changes;
  for (const Slot *slot : slots) {
    Span span = getSpan(*slot);
    changes[slot->bytes.symbols].append(
        {{span.first, getWeight(*slot)}, {span.last + 1, -getWeight(*slot)}});
  }
  for (auto &[unit, ofUnit] : changes) {
    llvm::sort(ofUnit);
    SmallVector<Step> &list = steps[unit] = {{{0, ~0u}, 0}};
    for (auto [position, change] : ofUnit) {
      if (position != list.back().span.first) {
        list.back().span.last = position - 1;
        list.push_back({{position, ~0u}, list.back().weight});
      }
      list.back().weight += change;
    }
    double &peak = peaks[unit];
    for (const Step &step : list)
      peak = std::max(peak, step.weight);
  }
}

Footprint::Footprint(ArrayRef<const Slot *> slots)
    : Footprint(slots, [](const Slot &slot) { return slot.live; }) {}

double Footprint::getPeak(const Unit &unit) const {
  auto found = peaks.find(unit);
  return found == peaks.end() ? 0 : found->second;
}
