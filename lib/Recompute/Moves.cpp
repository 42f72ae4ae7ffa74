//===- Moves.cpp - Random changes to a schedule ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Moves.h"

#include <array>
#include <cmath>

using namespace devmem::recompute;

constexpr int maxChain = 40;

Moves::Moves(const Graph &graph, Timeline &timeline, Random &random)
    : graph(graph), timeline(timeline), random(random) {
  std::vector<double> weights;
  double total = 0;
  for (unsigned task : graph.plain) {
    double bytes = graph.nodes[task].outputBytes;
    for (Graph::Input input : graph.nodes[task].inputs)
      bytes = std::max(bytes, graph.values[input.value].bytes);
    total += weights.emplace_back(std::sqrt(bytes + 1));
  }
  double tickets = 4 * static_cast<double>(weights.size()) / total;
  for (size_t i = 0; i < weights.size(); ++i)
    lottery.insert(lottery.end(), 1 + static_cast<size_t>(weights[i] * tickets),
                   graph.plain[i]);
}

//===----------------------------------------------------------------------===//
// Chains
//===----------------------------------------------------------------------===//

void Moves::startChain(RunId after) {
  cursor = after;
  chainStart = timeline[after].key;
}

/// Appends a run of `task` to the chain, after whatever it needs.
bool Moves::place(unsigned task) {
  if (--room < 0)
    return false;
  const Graph::Node &node = graph.nodes[task];
  for (unsigned other : node.after)
    if (timeline[timeline.getFirstRun(other)].key <= timeline[cursor].key)
      return false;
  for (unsigned other : node.before) {
    RunId run = timeline.getFirstRun(other);
    while (run != Timeline::back && timeline[run].key <= timeline[cursor].key)
      run = timeline[run].nextRepeat;
    if (run != Timeline::back &&
        (timeline[run].nextRepeat != Timeline::back || !pull(run)))
      return false;
  }
  size_t size = node.inputs.size(), at = size > 1 ? random.below(size) : 0;
  for (size_t i = 0; i < size; ++i, at = at + 1 < size ? at + 1 : 0)
    if (!provide(node.inputs[at].value))
      return false;
  cursor = timeline.insert(task, cursor);
  return cursor != Timeline::back;
}

/// Moves a later run into the chain.
bool Moves::pull(RunId run) {
  timeline.remove(run);
  return place(timeline[run].task);
}

/// Sees to it that there is a copy of `value` for the next run of the chain.
bool Moves::provide(unsigned value) {
  const Timeline::Accesses &accesses = timeline.getAccesses(value);
  unsigned producer = graph.values[value].producer;
  RunId first = timeline.getFirstRun(producer);
  if (timeline[first].key > timeline[cursor].key)
    return first != Timeline::back && pull(first);
  if (eagerness == 0 || room < 4)
    return true;

  size_t next = Timeline::countUpTo(accesses, timeline[cursor].key);
  bool hasNext = next < accesses.size();
  if ((hasNext && !accesses[next].isWrite) ||
      accesses[next - 1].key >= chainStart)
    return true;
  const Graph::Node &node = graph.nodes[producer];
  if (!node.isRepeatable || !random.chance(eagerness))
    return true;
  // If nothing else reads the copy, its run only moves, which takes no work.
  bool isUnread = accesses[next - 1].isWrite;
  if (!isUnread && (node.work > maxWorkPerByte * graph.values[value].bytes ||
                    node.iterations > graph.extraIterations))
    return true;
  if (hasNext && random.below(2))
    return pull(accesses[next].run);
  return place(producer);
}

/// Puts in `group` the run and all those up to `limit` that must follow it.
bool Moves::collectDependents(RunId run, Key limit) {
  group.assign(1, run);
  auto add = [&](RunId other) {
    if (std::find(group.begin(), group.end(), other) == group.end())
      group.push_back(other);
    return group.size() <= maxChain / 4;
  };
  // NOLINTNEXTLINE(modernize-loop-convert): the group grows.
  for (size_t i = 0; i < group.size(); ++i) {
    const Timeline::Run &member = timeline[group[i]];
    const Graph::Node &node = graph.nodes[member.task];
    for (unsigned output : node.outputs) {
      const Timeline::Accesses &accesses = timeline.getAccesses(output);
      for (size_t at = Timeline::countUpTo(accesses, member.key);
           at < accesses.size() && !accesses[at].isWrite &&
           accesses[at].key <= limit;
           ++at)
        if (!add(accesses[at].run))
          return false;
    }
    for (unsigned task : node.after)
      for (RunId other = timeline.getFirstRun(task);
           timeline[other].key <= limit; other = timeline[other].nextRepeat)
        if (!add(other))
          return false;
  }
  std::sort(group.begin(), group.end(), [&](RunId a, RunId b) {
    return timeline[a].key < timeline[b].key;
  });
  return true;
}

/// Moves `run`, and with it the runs that it must not pass.
bool Moves::move(RunId run, RunId after) {
  if (after == run || after == timeline[run].previous)
    return false;
  if (timeline[after].key < timeline[run].key) {
    startChain(after);
    return pull(run);
  }
  if (!collectDependents(run, timeline[after].key))
    return false;
  RunId next = timeline[after].next;
  for (RunId member : group)
    timeline.remove(member);
  startChain(timeline[next].previous);
  return std::all_of(group.begin(), group.end(), [&](RunId member) {
    return place(timeline[member].task);
  });
}

//===----------------------------------------------------------------------===//
// Kinds of change
//===----------------------------------------------------------------------===//

Timeline::RunId Moves::pickRun() {
  RunId run = timeline.getFirstRun(random.pick(lottery));
  RunId picked = run;
  for (unsigned seen = 2; (run = timeline[run].nextRepeat) != Timeline::back;)
    if (!random.below(seen++))
      picked = run;
  return picked;
}

/// Makes a value again just before a read, so that the older copy dies sooner.
bool Moves::repeat() {
  for (int tries = 0; tries < 8; ++tries) {
    unsigned task = random.pick(lottery);
    const Graph::Node &node = graph.nodes[task];
    if (!node.isRepeatable)
      continue;
    const Timeline::Accesses &accesses =
        timeline.getAccesses(random.pick(node.outputs));
    if (accesses.size() < 2)
      continue;
    size_t at = 1 + random.below(accesses.size() - 1);
    RunId after = timeline[accesses[at].run].previous;
    if (accesses[at].isWrite || after == accesses[at - 1].run ||
        (!accesses[at - 1].isWrite && node.iterations > graph.extraIterations))
      continue;
    startChain(after);
    return place(task);
  }
  return false;
}

/// Keeps the older copies instead of making them again.
bool Moves::dropRepeat() {
  for (int tries = 0; tries < 4; ++tries) {
    RunId run = pickRun();
    if (run == timeline.getFirstRun(timeline[run].task))
      run = timeline[run].nextRepeat;
    if (run == Timeline::back)
      continue;
    timeline.remove(run);
    return true;
  }
  return false;
}

/// Moves a run by a distance of any order of magnitude.
bool Moves::shift() {
  RunId run = pickRun();
  double reach = static_cast<double>(timeline.size()) / 2;
  double distance =
      interpolate(1, reach + 1, random.share()) * timeline.getSpacing();
  double key = timeline[run].key + (random.below(2) ? distance : -distance);
  key = std::clamp(key, 0.0, static_cast<double>(~Key(0)));
  return move(run, timeline.getRunNear(static_cast<Key>(key)));
}

/// Moves a run next to another that touches one of its ancestors, which may
/// then die sooner.
bool Moves::moveToRelative() {
  RunId run = pickRun();
  const Graph::Node *node = &graph.nodes[timeline[run].task];
  if (!node->before.empty() && random.below(2))
    return move(run, timeline.getFirstRun(random.pick(node->before)));
  if (node->inputs.empty())
    return false;
  unsigned value = 0;
  for (unsigned depth = 1 + random.below(4); depth && !node->inputs.empty();
       --depth) {
    value = random.pick(node->inputs).value;
    node = &graph.nodes[graph.values[value].producer];
  }
  return move(run, random.pick(timeline.getAccesses(value)).run);
}

bool Moves::propose(double workPerByte) {
  room = maxChain;
  eagerness = random.pick(std::array{0.0, 0.5, 0.8, 1.0});
  maxWorkPerByte = workPerByte * powerOf2(8 * random.share() - 4);
  unsigned kind = random.below(10);
  if (kind < 3)
    return repeat();
  if (kind < 5 && timeline.size() > graph.plain.size())
    return dropRepeat();
  if (random.below(2))
    eagerness = 0;
  return kind < 7 ? shift() : moveToRelative();
}
