//===- Timeline.h - A schedule that is cheap to change ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_RECOMPUTE_TIMELINE_H
#define DEVMEM_LIB_RECOMPUTE_TIMELINE_H

#include "Graph.h"
#include "Profile.h"

namespace devmem::recompute {

/// A list of runs that keeps its score up to date. A change is some calls of
/// `insert` and `remove`, one of `settle`, and then `commit` or `revert`. Its
/// time is logarithmic in the length of the list.
class Timeline {
public:
  /// Keys rise along the list, with gaps that leave room for new runs.
  using Key = uint32_t;
  using RunId = unsigned;
  /// The ends of the list, which run no task. `back` also stands for no run.
  static constexpr RunId front = 0, back = 1;

  struct Run {
    Span span;
    Key key = 0;
    unsigned task = 0;
    RunId previous = front, next = back;
    /// The next run of the same task.
    RunId nextRepeat = back;
    unsigned numReadOutputs = 0;
    /// The versions that have this run.
    unsigned since = 0, until = ~0u;

    bool isRemoved() const { return until != ~0u; }
  };

  /// A run makes or reads a value.
  struct Access {
    Key key;
    RunId run : 30;
    unsigned isWrite : 1, isInPlace : 1;
  };
  using Accesses = std::vector<Access>;

  explicit Timeline(const Graph &graph);

  /// Starts again from a valid schedule, with even gaps between the keys. The
  /// softness must be at least 1/400 of the peak, or weights overflow.
  void load(const Schedule &schedule, double softness);

  /// Returns the new run, or `back` if there is no room for it.
  RunId insert(unsigned task, RunId after);
  void remove(RunId run);
  /// Removes the runs that nothing reads any more, and updates the score.
  /// Returns false if a run has lost an input.
  bool settle();
  void commit();
  void revert();

  Score getScore() const { return {profile.getTotal().peak, iterations, work}; }
  /// The sum of the weights of what each run has. See `Span`.
  double getWeight() const { return profile.getTotal().weight; }
  size_t size() const { return numRuns; }

  /// Names the committed state, until the next `load`.
  unsigned getVersion() const { return version; }
  Schedule getSchedule(unsigned version) const;
  Schedule getSchedule() const;

  const Run &operator[](RunId run) const { return runs[run]; }
  RunId getFirstRun(unsigned task) const { return firstRuns[task]; }
  /// The last run before `key`, or one close to that.
  RunId getRunNear(Key key) const;
  /// The mean distance between keys.
  Key getSpacing() const { return spacing; }

  /// In the order of their keys.
  const Accesses &getAccesses(unsigned value) const {
    return values[value].accesses;
  }
  /// How many of `accesses` are at or before `key`.
  static size_t countUpTo(const Accesses &accesses, Key key) {
    size_t count = 0, size = accesses.size();
    for (; size > 4; size -= size / 2)
      count += accesses[count + size / 2 - 1].key <= key ? size / 2 : 0;
    for (size_t i = count, end = count + size; i < end; ++i)
      count += accesses[i].key <= key;
    return count;
  }

private:
  struct ValueState {
    Accesses accesses;
    /// The weight of the bytes, and its reciprocal.
    double bytes = 0, factor = 1, inverse = 1;
  };

  void link(RunId run);
  void unlink(RunId run);
  void addAccess(unsigned value, Access access);
  void removeAccess(unsigned value, Key key);
  void setIsLast(const ValueState &value, Access access, bool isLast);
  void count(unsigned task, double sign);
  void touch(Key key);
  void forgetChange();
  unsigned getBucket(Key key) const { return key >> bucketShift; }
  Span getBucketSpan(unsigned bucket) const;

  const Graph &graph;
  std::vector<Run> runs;
  std::vector<RunId> firstRuns;
  std::vector<ValueState> values;
  /// The span of a run of each task, if no value dies in it.
  std::vector<Span> taskSpans;
  double iterations = 0, work = 0;
  size_t numRuns = 0;
  unsigned version = 0;
  Key spacing = 0;

  /// A leaf of the profile is a bucket: the runs whose keys share their high
  /// bits. This has the first run of each.
  std::vector<RunId> buckets;
  unsigned bucketShift = 0;
  Profile profile;

  /// Of the change under way: the runs that it inserted or removed, those that
  /// may now be unread, and the buckets that differ.
  std::vector<RunId> journal, suspects;
  std::vector<unsigned> touched;
  std::vector<char> isTouched;
};

} // namespace devmem::recompute

#endif // DEVMEM_LIB_RECOMPUTE_TIMELINE_H
