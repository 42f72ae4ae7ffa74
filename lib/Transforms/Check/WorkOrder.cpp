//===- WorkOrder.cpp - Which queued work comes before which ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "WorkOrder.h"

using namespace mlir::devmem::check;

// Work past these limits counts as done, which keeps the cost of each op
// constant and can only hide faults.
static constexpr unsigned kMaxClockSize = 32;
static constexpr unsigned kMaxUnfinished = 256;

void WorkOrder::advance(Clock &clock) {
  llvm::erase_if(
      clock, [&](Tick tick) { return lines[tick.line].unfinished.empty(); });
  Tick *atEnd = llvm::find_if(
      clock, [&](Tick tick) { return lines[tick.line].last == tick.index; });
  if (atEnd == clock.end()) {
    atEnd = &clock.emplace_back(Tick{unsigned(lines.size()), 0});
    lines.emplace_back();
  }
  atEnd->index = ++lines[atEnd->line].last;
  std::swap(*atEnd, clock.front());
}

void WorkOrder::join(Clock &clock, const Clock &other) {
  for (Tick tick : other) {
    Tick *same =
        llvm::find_if(clock, [&](Tick own) { return own.line == tick.line; });
    if (same != clock.end())
      same->index = std::max(same->index, tick.index);
    else if (clock.size() < kMaxClockSize)
      clock.push_back(tick);
    else
      wait(tick, Condition::always());
  }
}

bool WorkOrder::isBefore(const Work &work, const Clock &clock) {
  return llvm::any_of(clock, [&](Tick tick) {
    return tick.line == work.tick.line && tick.index >= work.tick.index;
  });
}

Work *WorkOrder::add(const Work &work) {
  std::vector<Work *> &unfinished = lines[work.tick.line].unfinished;
  if (unfinished.size() >= kMaxUnfinished)
    wait(unfinished[kMaxUnfinished / 2]->tick, Condition::always());
  if (unfinished.empty())
    busyLines.push_back(work.tick.line);
  return unfinished.emplace_back(&items.emplace_back(work));
}

void WorkOrder::wait(Tick tick, Condition when) {
  llvm::erase_if(lines[tick.line].unfinished, [&](Work *work) {
    if (work->tick.index <= tick.index)
      work->unfinished = Condition::select(when, {}, work->unfinished);
    return work->unfinished.isNever();
  });
}

void WorkOrder::wait(const Clock &clock, Condition when) {
  waited = true;
  for (Tick tick : clock)
    wait(tick, when);
}

void WorkOrder::waitForAll(Condition when) {
  waited = true;
  if (busyLines.size() > kMaxClockSize)
    when = Condition::always();
  llvm::erase_if(busyLines, [&](unsigned line) {
    wait(Tick{line, lines[line].last}, when);
    return lines[line].unfinished.empty();
  });
}
