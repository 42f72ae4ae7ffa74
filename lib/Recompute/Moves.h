//===- Moves.h - Random changes to a schedule -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RECOMPUTE_MOVES_H
#define DEVMEM_LIB_RECOMPUTE_MOVES_H

#include "Numerics.h"
#include "Timeline.h"

namespace devmem::recompute {

/// Proposes changes to a timeline. Each keeps the order that tasks require, but
/// may remove the only copy of a value, which `Timeline::settle` then reports.
class Moves {
public:
  Moves(const Graph &graph, Timeline &timeline, Random &random);

  /// Starts a change. If this returns false, the change must be reverted.
  /// `workPerByte` is roughly what the search now pays to save a byte.
  bool propose(double workPerByte);

private:
  using Key = Timeline::Key;
  using RunId = Timeline::RunId;

  bool repeat();
  bool dropRepeat();
  bool shift();
  bool moveToRelative();

  RunId pickRun();
  bool move(RunId run, RunId after);
  bool collectDependents(RunId run, Key limit);
  void startChain(RunId after);
  bool place(unsigned task);
  bool provide(unsigned value);
  bool pull(RunId run);

  const Graph &graph;
  Timeline &timeline;
  Random &random;
  /// Tasks, each as often as the bytes that it touches make it worth picking.
  std::vector<unsigned> lottery;

  /// A change inserts one chain of runs. This is the last of them so far.
  RunId cursor = Timeline::front;
  Key chainStart = 0;
  /// How many more runs the chain may have.
  int room = 0;
  /// An input that is dead at the chain is made again with this probability, if
  /// that takes at most this much work for each byte.
  double eagerness = 0, maxWorkPerByte = 0;
  std::vector<RunId> group;
};

} // namespace devmem::recompute

#endif // DEVMEM_LIB_RECOMPUTE_MOVES_H
