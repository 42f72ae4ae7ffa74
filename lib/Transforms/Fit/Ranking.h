//===- Ranking.h - Keeps the best version of a function ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_FIT_RANKING_H
#define DEVMEM_LIB_TRANSFORMS_FIT_RANKING_H

#include "Search.h"

namespace mlir::devmem::fit {

/// Peaks within this share of each other are as good as equal.
inline constexpr double kTolerance = 0.005;

/// A version, and how the search got to it.
struct Candidate {
  Version version;
  std::string method = {};
  Changes changes = {};
  /// By the model of live bytes.
  int64_t modelBytes = INT64_MAX;
  /// The share of iterations that it has added, or until it is judged the most
  /// that it may have.
  double extraWork = 0;
  bool reliesOnDistinctArguments = false;

  /// A copy that is not judged, to which the method `next` will be applied.
  Candidate derive(StringRef next) const;
};
using CandidateRef = std::shared_ptr<const Candidate>;

/// Judges the candidates for one function by their packed plans.
class Ranking {
public:
  Ranking(FunctionId id, SearchGoal goal, const SearchContext &context)
      : id(id), goal(goal), context(context) {}

  /// Judges `candidate` and lists it in the report. Null if it has no plan.
  CandidateRef record(Candidate candidate);
  /// Also makes it the best, if it is. The first always is.
  CandidateRef offer(Candidate candidate);

  int64_t getPeak(const Candidate &candidate) const;
  bool fits(const Candidate &candidate) const {
    return goal.bytes && getPeak(candidate) <= *goal.bytes;
  }
  bool isAllowed(const Candidate &candidate) const {
    return candidate.extraWork <= goal.extraWork;
  }
  bool isBetter(const Candidate &a, const Candidate &b) const;

  const Candidate &getBest() const { return *best; }
  /// A copy of the best, with the function's summary.
  Version conclude() const;

private:
  double getExtraTraffic(const Candidate &candidate) const;
  /// Whether a memory that was within its capacity no longer is.
  bool breaksCapacity(const Candidate &candidate) const;

  FunctionId id;
  SearchGoal goal;
  const SearchContext &context;
  CandidateRef best;
  std::vector<FitSummary::Point> points;
  unsigned chosen = 0;
};

} // namespace mlir::devmem::fit

#endif // DEVMEM_LIB_TRANSFORMS_FIT_RANKING_H
