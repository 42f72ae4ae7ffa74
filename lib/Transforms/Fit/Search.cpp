//===- Search.cpp - Escalates until one function fits ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Search.h"

#include "Prepare.h"
#include "Stages.h"
#include "Transforms/Abi/DistinctArguments.h"
#include "Transforms/Shrink/Reorder.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::fit;

static constexpr uint64_t kSolverSteps = 600'000;
/// How often a method is tried again, when packing has missed its target.
static constexpr unsigned kMaxRetries = 3;
/// Peaks within this share of each other are as good as equal.
static constexpr double kTolerance = 0.005;
/// Up to this share above the live bytes, a plan keeps its arenas whole.
static constexpr double kPackingLoss = 0.03;
/// What adding all the bytes that are moved costs, beside adding all the
/// iterations.
static constexpr double kPriceOfTraffic = 0.05;

namespace {
/// A version, and how the search got to it.
struct Candidate {
  Version version;
  std::string method = {};
  Changes changes = {};
  /// By the model of live bytes.
  int64_t modelBytes = INT64_MAX;
  bool assumesDistinctArguments = true;
  bool reliesOnThat = false;

  Candidate derive(StringRef next) const {
    return {version.clone(),
            method.empty() || next.empty() ? method + next.str()
                                           : method + ", " + next.str(),
            changes,
            modelBytes,
            assumesDistinctArguments,
            reliesOnThat};
  }
};
using CandidateRef = std::shared_ptr<const Candidate>;

class Search {
public:
  Search(FunctionId id, SearchGoal goal, const SearchContext &context)
      : id(id), goal(goal), context(context),
        before(context.original.outcomes.at(id)) {}

  Version run(const Version &start) {
    Candidate unchanged{start.clone(), "unchanged"};
    unchanged.version.outcomes = start.outcomes;
    unchanged.version.summaries.erase(id);
    offer(std::move(unchanged));
    explore(start, /*inlines=*/false);
    explore(start, /*inlines=*/true);
    return conclude();
  }

private:
  const Outcome &getOutcome(const Candidate &candidate) const {
    return candidate.version.outcomes.at(id);
  }
  static double getShare(double now, double then) {
    return then > 0 ? now / then - 1 : 0;
  }
  double getExtraWork(const Candidate &candidate) const {
    return getShare(getOutcome(candidate).work.iterations,
                    before.work.iterations);
  }
  double getExtraTraffic(const Candidate &candidate) const {
    return getShare(getOutcome(candidate).work.bytesMoved,
                    before.work.bytesMoved);
  }
  bool fits(const Candidate &candidate) const {
    return goal.bytes && getOutcome(candidate).getPaddedBytes() <= *goal.bytes;
  }
  bool isAllowed(const Candidate &candidate) const {
    return getExtraWork(candidate) <= goal.extraWork;
  }
  /// Whether nothing could be better.
  bool isDone() const { return fits(*best) && getExtraWork(*best) <= 0; }

  /// `fit=min` does not take a small gain for very much traffic.
  double getPricedPeak(const Candidate &candidate) const {
    double price = goal.bytes || goal.allowsFineChunks ? 0 : kPriceOfTraffic;
    return getOutcome(candidate).getPaddedBytes() *
           (1 + price * std::max(getExtraTraffic(candidate), 0.0));
  }

  bool isBetter(const Candidate &a, const Candidate &b) const {
    if (fits(a) != fits(b))
      return fits(a);
    double first = getPricedPeak(a), second = getPricedPeak(b);
    if (!fits(a) && std::abs(first - second) > kTolerance * second)
      return first < second;
    auto getCost = [&](const Candidate &candidate) {
      return std::pair(std::max(getExtraWork(candidate), 0.0) +
                           kPriceOfTraffic *
                               std::max(getExtraTraffic(candidate), 0.0),
                       candidate.reliesOnThat);
    };
    return getCost(a) < getCost(b);
  }

  CandidateRef offer(Candidate own) {
    if (own.version.outcomes.empty() &&
        failed(judge(own.version, context.lower))) {
      if (getenv("FITLOG"))
        llvm::errs() << "TRIAL FAILED " << own.method << "\n";
      return nullptr;
    }
    auto candidate = std::make_shared<const Candidate>(std::move(own));
    points.push_back({getOutcome(*candidate).getPaddedBytes(),
                      getExtraWork(*candidate), getExtraTraffic(*candidate),
                      candidate->method});
    if (getenv("FITLOG"))
      llvm::errs() << llvm::formatv(
          "{0,6:F1}s {1,-45} model {2,8:F2} plan {3,8:F2} work {4,7:P2} moved "
          "{5,7:P1} loops {6} relies {7}\n",
          clock() / 1e6, candidate->method, candidate->modelBytes / 1e6,
          points.back().peakBytes / 1e6, points.back().extraIterations,
          points.back().extraBytesMoved, candidate->changes.loops.size(),
          candidate->reliesOnThat);
    if (!best || (isAllowed(*candidate) && isBetter(*candidate, *best))) {
      best = candidate;
      chosen = points.size() - 1;
    }
    return candidate;
  }

  void explore(const Version &start, bool inlines) {
    if (isDone())
      return;
    Candidate prepared{start.clone()};
    ModuleOp module = prepared.version.module.get();
    FunctionOpInterface function = findFunction(module, id);
    if (inlines && !inlineCallees(module, function))
      return;
    prepared.method = inlines ? "inline" : "";
    prepare(module, function);
    for (FunctionOpInterface callee : findCallees(function, Calls(module)))
      prepared.version.changed.insert(getId(callee));
    rewrite(prepared, {Method::None});
    if (goal.bytes)
      reorder(prepared);
    escalate(prepared);
  }

  void reorder(const Candidate &from) {
    Candidate candidate = from.derive("reorder");
    candidate.version.module = from.version.finish();
    ModuleOp module = candidate.version.module.get();
    ModuleBuffers buffers(module);
    for (FunctionOpInterface function :
         findCallees(findFunction(module, id), buffers.getCalls()))
      reorderFunction(function, buffers);
    setCeiling(candidate);
    offer(std::move(candidate));
  }

  void escalate(const Candidate &prepared) {
    CandidateRef recomputed = attempt(prepared, Method::Recompute);
    CandidateRef chunked = chunk(prepared);
    if (chunked && !fits(*chunked))
      attempt(*chunked, Method::Recompute);
    if (recomputed && !fits(*recomputed))
      if (CandidateRef both = attempt(*recomputed, Method::Chunk);
          both && !fits(*both))
        attempt(*both, Method::Recompute);
  }

  CandidateRef chunk(const Candidate &from) {
    CandidateRef result;
    auto keep = [&](CandidateRef other) {
      if (other && (!result || isBetter(*other, *result)))
        result = std::move(other);
    };
    for (double share : {0.0, 0.5}) {
      if (isDone() || (result && fits(*result)))
        break;
      Candidate near = from.derive("");
      StageGoal stage{Method::Regenerate};
      stage.extraWork = std::min(goal.extraWork, kDefaultExtraWork) * share;
      rewrite(near, stage);
      if (share == 0 ||
          near.changes.repeats.size() > from.changes.repeats.size())
        keep(attempt(near, Method::Chunk));
    }
    // A loop's body can be chunked along another dimension.
    if (result && !fits(*result))
      keep(attempt(*result, Method::Chunk));
    return result;
  }

  /// The model counts all memories, and no padding.
  int64_t getFirstTarget() const {
    if (!goal.bytes)
      return 0;
    double memories = double(before.totalBytes) /
                      std::max<int64_t>(before.getPaddedBytes(), 1);
    return toBytes(std::fdim(*goal.bytes, before.peak.padding) * memories);
  }

  /// Null if the method gains nothing.
  CandidateRef attempt(const Candidate &from, Method method) {
    if (isDone())
      return nullptr;
    double spent = from.version.outcomes.empty()
                       ? from.changes.repeats.empty()
                             ? 0
                             : std::min(goal.extraWork, kDefaultExtraWork) / 2
                       : std::max(getExtraWork(from), 0.0);
    StageGoal stage{method, getFirstTarget(),
                    std::fdim((1 + goal.extraWork) / (1 + spent), 1),
                    kSolverSteps, goal.allowsFineChunks};
    CandidateRef result;
    for (unsigned retry = 0; retry <= kMaxRetries; ++retry) {
      Candidate next =
          from.derive(method == Method::Chunk ? "chunk" : "recompute");
      if (!rewrite(next, stage) && next.modelBytes > stage.peakBytes)
        break;
      if (!goal.bytes && next.modelBytes > from.modelBytes * (1 - kTolerance))
        break;
      CandidateRef tried = offer(std::move(next));
      if (!tried)
        break;
      if (!isAllowed(*tried)) {
        if (stage.extraWork == 0)
          break;
        // Fewer copies than before may have been elided.
        stage.extraWork = std::fdim(
            stage.extraWork, 2 * (getExtraWork(*tried) - goal.extraWork));
        continue;
      }
      result = tried;
      if (!goal.bytes || fits(*tried) || tried->modelBytes > stage.peakBytes)
        break;
      stage.peakBytes = double(tried->modelBytes) * *goal.bytes /
                        getOutcome(*tried).getPaddedBytes() *
                        (1 - kTolerance * (1 << 2 * retry));
    }
    return result;
  }

  /// Returns whether that changed any op.
  bool rewrite(Candidate &candidate, StageGoal stage) {
    ModuleOp module = candidate.version.module.get();
    FunctionOpInterface function = findFunction(module, id);
    ModuleBuffers buffers(module);
    DenseMap<Operation *, std::optional<Assumptions>> policies;
    for (FunctionOpInterface each : findCallees(function, buffers.getCalls()))
      if (each == function || !hasSpentItsShare(each))
        policies[each] = {each != function || !before.takesWorkspace,
                          candidate.assumesDistinctArguments &&
                              mayAssumeDistinctArguments(each, buffers)};
    auto showProgress = [&](double share) {
      context.progress.show(
          llvm::formatv("fitting @{0}: {1} bytes so far; trying {2} ({3:P0})",
                        function.getName(), getOutcome(*best).getPaddedBytes(),
                        candidate.method, share));
    };
    showProgress(0);
    stage.onProgress = showProgress;
    StageResult result =
        runStage(function, buffers, stage, [&](FunctionOpInterface each) {
          return policies.lookup(each);
        });
    for (FunctionOpInterface each : result.reliant)
      requireDistinctArguments(each, buffers);
    candidate.reliesOnThat |= !result.reliant.empty();
    candidate.modelBytes = result.peakBytes;
    llvm::append_range(candidate.changes.repeats, result.changes.repeats);
    llvm::append_range(candidate.changes.loops, result.changes.loops);
    setCeiling(candidate);
    return result.hasChanged;
  }

  /// A callee with a limit of its own on extra work has had its own search.
  bool hasSpentItsShare(Operation *callee) const {
    const auto *own = context.budgets.find(getId(callee));
    return own != context.budgets.end() &&
           !std::isinf(own->second.getExtraWork());
  }

  /// Has the planner split arenas, if it must, to get down to the live bytes.
  void setCeiling(const Candidate &candidate) const {
    ModuleOp module = candidate.version.module.get();
    FunctionOpInterface function = findFunction(module, id);
    for (FunctionOpInterface callee : findCallees(function, Calls(module)))
      if (!hasSpentItsShare(callee))
        callee->removeAttr(kCeilingAttrName);
    double bytes = std::max<double>(getFirstTarget(),
                                    candidate.modelBytes * (1 + kPackingLoss));
    function->setAttr(kCeilingAttrName,
                      Builder(module).getDenseF64ArrayAttr({bytes, bytes}));
  }

  Version conclude() const {
    Version version = best->version.clone();
    version.outcomes = best->version.outcomes;
    version.summaries[id] = {context.budgets.lookup(id).bytes, points, chosen,
                             best->changes.repeats, best->changes.loops};
    return version;
  }

  FunctionId id;
  SearchGoal goal;
  const SearchContext &context;
  const Outcome &before;
  CandidateRef best;
  std::vector<FitSummary::Point> points;
  unsigned chosen = 0;
};
} // namespace

Version fit::search(const Version &start, FunctionId function, SearchGoal goal,
                    const SearchContext &context) {
  return Search(function, goal, context).run(start);
}
