//===- Work.cpp - Deferred work, and the detection of races ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Internal.h"

#include <algorithm>
#include <deque>

namespace devmem::cuda {
namespace {
/// Identifies work. Queuing and running take their times from one counter.
struct Stamp {
  const char *name = nullptr;
  uint64_t stream = 0, queuedAt = 0, ranAt = 0;
};

struct Work {
  Stamp stamp;
  Clock follows;
  std::function<void()> run;
};

/// Bytes up to `end` that have the same last write, and reads since.
struct History {
  const char *end;
  Stamp write;
  std::vector<Stamp> reads;
};
} // namespace

static uint64_t now = 0;
static const Work *running = nullptr;
/// By stream id; no queue is empty.
static auto &pending = immortal<std::map<uint64_t, std::deque<Work>>>();
static auto &histories = immortal<std::map<const char *, History>>();

static bool hasRun(uint64_t stream, uint64_t time) {
  auto it = pending.find(stream);
  return it == pending.end() || it->second.front().stamp.queuedAt > time;
}

static bool contains(const Clock &clock, uint64_t stream, uint64_t time) {
  auto it = clock.find(stream);
  return it != clock.end() && it->second >= time;
}

void merge(Clock &clock, const Clock &other) {
  for (auto [stream, time] : other)
    clock[stream] = std::max(clock[stream], time);
  for (auto it = clock.begin(); it != clock.end();)
    it = hasRun(it->first, it->second) ? clock.erase(it) : std::next(it);
}

bool isCovered(const Clock &work, const Clock &clock) {
  return std::all_of(work.begin(), work.end(), [&](auto entry) {
    return hasRun(entry.first, entry.second) ||
           contains(clock, entry.first, entry.second);
  });
}

void queue(const char *name, uint64_t streamId, Clock &clock,
           std::function<void()> run) {
  clock[streamId] = ++now;
  pending[streamId].push_back({{name, streamId, now}, clock, std::move(run)});
}

void finish(const Clock &clock) {
  std::map<uint64_t, Work> due;
  for (auto [stream, time] : clock) {
    while (!hasRun(stream, time)) {
      std::deque<Work> &works = pending[stream];
      uint64_t queuedAt = works.front().stamp.queuedAt;
      due.emplace(queuedAt, std::move(works.front()));
      works.pop_front();
      if (works.empty())
        pending.erase(stream);
    }
  }
  for (auto &[queuedAt, work] : due) {
    work.stamp.ranAt = ++now;
    running = &work;
    work.run();
  }
  running = nullptr;
  if (pending.empty())
    histories.clear();
}

uint64_t countPendingWork() {
  uint64_t count = 0;
  for (auto &[stream, works] : pending)
    count += works.size();
  return count;
}

static bool precedesRunning(const Stamp &earlier) {
  return earlier.ranAt < running->stamp.queuedAt ||
         contains(running->follows, earlier.stream, earlier.queuedAt);
}

static void checkOrdered(const Stamp &earlier) {
  if (precedesRunning(earlier))
    return;
  auto describe = [](const Stamp &stamp) {
    return stamp.name + (" on stream " + std::to_string(stamp.stream));
  };
  fault("race: nothing orders " + describe(earlier) + " and " +
        describe(running->stamp) + ", which touch the same bytes");
}

static void splitHistoryAt(const char *point) {
  auto it = histories.lower_bound(point);
  if (it == histories.begin() || (--it)->second.end <= point)
    return;
  histories.emplace(point, it->second);
  it->second.end = point;
}

void forgetAccesses(const char *bytes, size_t size) {
  histories.erase(histories.lower_bound(bytes),
                  histories.lower_bound(bytes + size));
}

void noteAccess(const char *bytes, size_t size, bool isWrite) {
  const char *end = bytes + size;
  splitHistoryAt(bytes);
  splitHistoryAt(end);
  for (const char *next = bytes; next < end;) {
    auto it = histories.lower_bound(next);
    if (it == histories.end() || it->first != next) {
      const char *gapEnd =
          it == histories.end() ? end : std::min(end, it->first);
      it = histories.emplace(next, History{gapEnd, {}, {}}).first;
    }
    History &history = it->second;
    next = history.end;
    checkOrdered(history.write);
    std::vector<Stamp> &reads = history.reads;
    if (isWrite) {
      std::for_each(reads.begin(), reads.end(), checkOrdered);
      reads.clear();
      history.write = running->stamp;
    } else {
      reads.erase(std::remove_if(reads.begin(), reads.end(), precedesRunning),
                  reads.end());
      reads.push_back(running->stamp);
    }
  }
}

} // namespace devmem::cuda
