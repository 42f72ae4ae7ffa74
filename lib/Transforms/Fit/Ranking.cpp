//===- Ranking.cpp - Keeps the best version of a function -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Ranking.h"

#include "llvm/Support/FormatVariadic.h" // DEBUG

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::fit;

/// What moving all the bytes again costs, beside doing all the iterations again
/// or doubling the peak.
static constexpr double kPriceOfTraffic = 0.05;

static double getGrowth(double now, double then) {
  return then > 0 ? std::fdim(now, then) / then : 0;
}

Candidate Candidate::derive(StringRef next) const {
  StringRef comma = method.empty() || next.empty() ? "" : ", ";
  return {version.clone(), (method + comma + next).str(), changes, modelBytes,
          extraWork,       reliesOnDistinctArguments};
}

int64_t Ranking::getPeak(const Candidate &candidate) const {
  return candidate.version.outcomes.at(id).getPaddedBytes();
}

double Ranking::getExtraTraffic(const Candidate &candidate) const {
  return getGrowth(candidate.version.outcomes.at(id).work.bytesMoved,
                   context.original.outcomes.at(id).work.bytesMoved);
}

bool Ranking::isBetter(const Candidate &a, const Candidate &b) const {
  if (fits(a) != fits(b))
    return fits(a);
  // `fit=min` does not take a small gain for very much traffic.
  auto getPricedPeak = [&](const Candidate &candidate) {
    double price = goal.bytes || goal.allowsFineChunks ? 0 : kPriceOfTraffic;
    return getPeak(candidate) * (1 + price * getExtraTraffic(candidate));
  };
  double first = getPricedPeak(a), second = getPricedPeak(b);
  if (!fits(a) && std::abs(first - second) > kTolerance * second)
    return first < second;
  auto getCost = [&](const Candidate &candidate) {
    return std::pair(candidate.extraWork +
                         kPriceOfTraffic * getExtraTraffic(candidate),
                     candidate.reliesOnDistinctArguments);
  };
  return getCost(a) < getCost(b);
}

CandidateRef Ranking::record(Candidate candidate) {
  if (candidate.version.outcomes.empty() &&
      failed(judge(candidate.version, context.lower))) {
    if (getenv("FITLOG"))
      llvm::errs() << "TRIAL FAILED " << candidate.method << "\n"; // DEBUG
    return nullptr;
  }
  candidate.extraWork =
      getGrowth(candidate.version.outcomes.at(id).work.iterations,
                context.original.outcomes.at(id).work.iterations);
  points.push_back({getPeak(candidate), candidate.extraWork,
                    getExtraTraffic(candidate), candidate.method});
  // clang-format off
  if (getenv("FITLOG")) llvm::errs() << llvm::formatv("{0,6:F1}s {1,-35} model {2,8:F3} plan {3,8:F3} work {4,7:P2} moved {5,7:P1} loops {6}\n", clock() / 1e6, candidate.method, std::min(candidate.modelBytes / 1e6,9999.), points.back().peakBytes / 1e6, points.back().extraIterations, points.back().extraBytesMoved, candidate.changes.loops.size()); // DEBUG
  // clang-format on
  return std::make_shared<const Candidate>(std::move(candidate));
}

CandidateRef Ranking::offer(Candidate candidate) {
  CandidateRef judged = record(std::move(candidate));
  if (judged && (!best || (isAllowed(*judged) && isBetter(*judged, *best)))) {
    best = judged;
    chosen = points.size() - 1;
  }
  return judged;
}

Version Ranking::conclude() const {
  Version version = best->version.clone();
  version.outcomes = best->version.outcomes;
  version.summaries[id] = {context.budgets.lookup(id).bytes, points, chosen,
                           best->changes.repeats, best->changes.loops};
  return version;
}
