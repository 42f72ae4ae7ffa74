//===- Timeline.cpp - A schedule that is cheap to change ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Timeline.h"
#include "Numerics.h"

using namespace devmem::recompute;

constexpr Timeline::Key lastKey = ~Timeline::Key(0);

Timeline::Timeline(const Graph &graph)
    : graph(graph), values(graph.values.size()), taskSpans(graph.nodes.size()) {
}

void Timeline::load(const Schedule &schedule, double softness) {
  for (unsigned task : graph.plain) {
    const Graph::Node &node = graph.nodes[task];
    Span span{node.outputBytes, node.outputBytes + node.scratchBytes};
    for (unsigned output : node.outputs) {
      ValueState &value = values[output];
      value.accesses.clear();
      value.bytes = graph.values[output].bytes;
      value.factor = powerOf2(value.bytes / softness);
      value.inverse = 1 / value.factor;
      span.factor *= value.factor;
    }
    span.weight = span.factor;
    if (node.scratchBytes > 0)
      span.weight *= powerOf2(node.scratchBytes / softness);
    taskSpans[task] = span;
  }

  unsigned numBuckets = 2;
  for (bucketShift = 31; numBuckets < schedule.size() / 3; --bucketShift)
    numBuckets *= 2;
  buckets.assign(numBuckets, back);
  isTouched.assign(numBuckets, false);
  firstRuns.assign(graph.nodes.size(), back);
  runs.assign(2, Run());
  runs[back].key = lastKey;
  iterations = work = 0;
  numRuns = version = 0;
  spacing = lastKey / (schedule.size() + 1);
  for (unsigned task : schedule) {
    Run &run = runs.emplace_back();
    run.task = task;
    run.previous = runs[back].previous;
    run.key = runs[run.previous].key + spacing;
    link(runs.size() - 1);
  }
  profile.reset(numBuckets, [&](unsigned i) { return getBucketSpan(i); });
  forgetChange();
}

//===----------------------------------------------------------------------===//
// Lifetimes
//===----------------------------------------------------------------------===//

/// Whether the copy that is current before `accesses[index]` is read no more.
static bool endsCopy(const Timeline::Accesses &accesses, size_t index) {
  return index == accesses.size() || accesses[index].isWrite;
}

inline void Timeline::touch(Key key) {
  unsigned bucket = getBucket(key);
  if (!isTouched[bucket])
    touched.push_back(bucket);
  isTouched[bucket] = true;
}

/// Notes that `access` has become the last to its copy, or is so no longer.
inline void Timeline::setIsLast(const ValueState &value, Access access,
                                bool isLast) {
  Run &run = runs[access.run];
  double bytes = isLast ? -value.bytes : value.bytes;
  double factor = isLast ? value.inverse : value.factor;
  run.span.change += bytes;
  run.span.factor *= factor;
  if (access.isInPlace) {
    run.span.peak += bytes;
    run.span.weight *= factor;
  }
  if (access.isWrite && !(run.numReadOutputs += isLast ? -1 : 1))
    suspects.push_back(access.run);
  touch(access.key);
}

inline void Timeline::addAccess(unsigned index, Access access) {
  ValueState &value = values[index];
  Accesses &accesses = value.accesses;
  size_t at = countUpTo(accesses, access.key);
  bool isLast = endsCopy(accesses, at);
  if (isLast)
    setIsLast(value, access, true);
  if (at && isLast != access.isWrite)
    setIsLast(value, accesses[at - 1], access.isWrite);
  accesses.push_back(access);
  for (; at < accesses.size(); ++at)
    std::swap(access, accesses[at]);
}

inline void Timeline::removeAccess(unsigned index, Key key) {
  ValueState &value = values[index];
  Accesses &accesses = value.accesses;
  size_t at = countUpTo(accesses, key) - 1;
  bool isLast = endsCopy(accesses, at + 1);
  if (at && isLast != accesses[at].isWrite)
    setIsLast(value, accesses[at - 1], isLast);
  accesses.erase(accesses.begin() + at);
}

//===----------------------------------------------------------------------===//
// The list of runs
//===----------------------------------------------------------------------===//

/// Adds or subtracts a run of `task`, which is free if it is the only one.
inline void Timeline::count(unsigned task, double sign) {
  if (firstRuns[task] == back)
    return;
  iterations += sign * graph.nodes[task].iterations;
  work += sign * graph.nodes[task].work;
}

/// Puts a run after the one that it names as its previous.
void Timeline::link(RunId id) {
  Run &run = runs[id];
  const Graph::Node &node = graph.nodes[run.task];
  run.next = runs[run.previous].next;
  runs[run.previous].next = runs[run.next].previous = id;
  RunId &head = buckets[getBucket(run.key)];
  if (runs[head].key > run.key)
    head = id;
  touch(run.key);

  count(run.task, 1);
  ++numRuns;
  RunId *repeat = &firstRuns[run.task];
  while (runs[*repeat].key < run.key)
    repeat = &runs[*repeat].nextRepeat;
  run.nextRepeat = *repeat;
  *repeat = id;

  run.span = taskSpans[run.task];
  run.numReadOutputs = node.outputs.size();
  for (Graph::Input input : node.inputs)
    addAccess(input.value, {run.key, id, false, input.isInPlace});
  for (unsigned output : node.outputs)
    addAccess(output, {run.key, id, true, false});
}

void Timeline::unlink(RunId id) {
  const Run &run = runs[id];
  const Graph::Node &node = graph.nodes[run.task];
  runs[run.previous].next = run.next;
  runs[run.next].previous = run.previous;
  unsigned bucket = getBucket(run.key);
  if (buckets[bucket] == id)
    buckets[bucket] = getBucket(runs[run.next].key) == bucket ? run.next : back;
  touch(run.key);

  RunId *repeat = &firstRuns[run.task];
  while (*repeat != id)
    repeat = &runs[*repeat].nextRepeat;
  *repeat = run.nextRepeat;
  count(run.task, -1);
  --numRuns;

  for (Graph::Input input : node.inputs)
    removeAccess(input.value, run.key);
  for (unsigned output : node.outputs)
    removeAccess(output, run.key);
}

inline Span Timeline::getBucketSpan(unsigned bucket) const {
  RunId run = buckets[bucket];
  Span span;
  for (; run != back && getBucket(runs[run].key) == bucket;
       run = runs[run].next)
    span = span.then(runs[run].span);
  return span;
}

Timeline::RunId Timeline::getRunNear(Key key) const {
  unsigned bucket = getBucket(key);
  while (bucket && buckets[bucket] == back)
    --bucket;
  RunId run = buckets[bucket] == back ? front : runs[buckets[bucket]].previous;
  while (runs[runs[run].next].key < key)
    run = runs[run].next;
  return run;
}

Schedule Timeline::getSchedule() const {
  Schedule schedule;
  schedule.reserve(numRuns);
  for (RunId run = runs[front].next; run != back; run = runs[run].next)
    schedule.push_back(runs[run].task);
  return schedule;
}

Schedule Timeline::getSchedule(unsigned at) const {
  std::vector<std::pair<Key, unsigned>> present;
  for (RunId run = back + 1; run < runs.size(); ++run)
    if (runs[run].since <= at && at < runs[run].until)
      present.emplace_back(runs[run].key, runs[run].task);
  std::sort(present.begin(), present.end());
  Schedule schedule;
  for (auto [key, task] : present)
    schedule.push_back(task);
  return schedule;
}

//===----------------------------------------------------------------------===//
// Changes
//===----------------------------------------------------------------------===//

Timeline::RunId Timeline::insert(unsigned task, RunId after) {
  Key low = runs[after].key, gap = runs[runs[after].next].key - low;
  if (gap < 2)
    return back;
  RunId id = runs.size();
  Run &run = runs.emplace_back();
  // More runs usually follow, so most of the gap is left for them.
  run.key = low + gap / 8 + 1;
  run.task = task;
  run.previous = after;
  run.since = version + 1;
  link(id);
  journal.push_back(id);
  return id;
}

void Timeline::remove(RunId run) {
  unlink(run);
  runs[run].until = version + 1;
  journal.push_back(run);
}

bool Timeline::settle() {
  while (!suspects.empty()) {
    RunId id = suspects.back();
    suspects.pop_back();
    const Run &run = runs[id];
    if (!run.isRemoved() && !run.numReadOutputs &&
        graph.nodes[run.task].isRepeatable)
      remove(id);
  }
  for (RunId run : journal)
    if (runs[run].isRemoved())
      for (unsigned output : graph.nodes[runs[run].task].outputs)
        if (!endsCopy(values[output].accesses, 0))
          return false;
  std::sort(touched.begin(), touched.end());
  profile.update(touched, [&](unsigned i) { return getBucketSpan(i); });
  return true;
}

void Timeline::forgetChange() {
  for (unsigned bucket : touched)
    isTouched[bucket] = false;
  touched.clear();
  journal.clear();
  suspects.clear();
}

void Timeline::commit() {
  ++version;
  profile.commit();
  forgetChange();
}

void Timeline::revert() {
  for (auto run = journal.rbegin(); run != journal.rend(); ++run) {
    if (runs[*run].isRemoved()) {
      runs[*run].until = ~0u;
      link(*run);
    } else {
      unlink(*run);
      runs.pop_back();
    }
  }
  profile.revert();
  forgetChange();
}
