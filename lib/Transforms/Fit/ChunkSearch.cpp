//===- ChunkSearch.cpp - Chooses a block's chunk loops --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ChunkSearch.h"

#include "Chains.h"

#include <queue>

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::fit;

static constexpr int64_t kMaxChunks = 64, kMaxFineChunks = 4096;
/// The fewest neighbours in memory that a chunk of a row has.
static constexpr int64_t kLeastRun = 16;
/// LLVM unrolls a loop over fewer rows, and then compiles far longer than for
/// one row.
static constexpr int64_t kLeastRolledTile = 16;
/// Each run of chunks has its own copy of the body.
static constexpr size_t kMaxRuns = 5;
static constexpr unsigned kLongChain = 2048, kShortChain = 160;
/// How many visits to steps the search may make for each step of the block,
/// and besides, before it tries only short chains from nearby cuts.
static constexpr uint64_t kEffortPerStep = 200, kBaseEffort = 1'500'000;
static constexpr unsigned kNearSteps = 48;

/// The fewest iterations of `loop` that a chunk should have.
static int64_t getLeastTile(const Nest &nest, unsigned loop, bool isFine) {
  int64_t extent = nest.extents[loop],
          least =
              llvm::divideCeil(extent, isFine ? kMaxFineChunks : kMaxChunks);
  if (least < kLeastRolledTile)
    least = 1;
  for (const Nest::Access &access : nest.accesses)
    if (const std::optional<Nest::Cut> &cut = access.cuts[loop];
        cut && access.access->writes && !isFine)
      least =
          std::max<int64_t>(least, llvm::divideCeil(kLeastRun, cut->rowStride));
  // A divisor leaves no last chunk of another size.
  for (int64_t tile = least; tile <= std::min(2 * least, least + 4096); ++tile)
    if (extent % tile == 0 && tile < extent)
      return tile;
  return least;
}

static bool beginsBuffer(const BlockModel &model, unsigned step) {
  return llvm::any_of(model.steps[step].uses, [&](Step::Use use) {
    const Buffer &buffer = model.buffers[use.buffer];
    return buffer.isTemporary() && buffer.first == step;
  });
}

static bool endsBuffer(const BlockModel &model, unsigned step) {
  return llvm::any_of(model.steps[step].uses, [&](Step::Use use) {
    const Buffer &buffer = model.buffers[use.buffer];
    return buffer.isTemporary() && buffer.last == step;
  });
}

namespace {
/// A loop that has not been measured: a chain, up to one of its limits.
struct Candidate {
  std::shared_ptr<const Chain> chain;
  unsigned limit;
};
/// For each step, the loops with halos that begin there.
using HaloLoops = std::vector<SmallVector<Candidate, 0>>;

/// Finds a path over the cuts between steps, whose edges are single steps and
/// loops, and whose highest edge is lowest. It goes on with single steps while
/// those are low enough, and then tries the shortest loops from the latest
/// cuts.
class PathSearch {
public:
  PathSearch(const BlockModel &model, const Nests &nests, const ChunkGoal &goal,
             const HaloLoops &haloLoops)
      : model(model), nests(nests), goal(goal), haloLoops(haloLoops),
        arrivals(model.steps.size() + 1), level(goal.peakBytes) {}

  ChunkPlan run() {
    arrive(0, {0, std::nullopt, 0});
    while (!arrivals.back()) {
      Edge edge = edges.top();
      edges.pop();
      if (edge.kind != Edge::Seeds && arrivals[edge.to])
        continue;
      level = edge.level;
      if (edge.kind == Edge::Step)
        arrive(edge.to,
               {edge.from, std::nullopt, arrivals[edge.from]->extraIterations});
      else if (edge.kind == Edge::Seeds)
        addLoops(edge.from);
      else
        tryLoop(edge);
    }
    ChunkPlan plan{{}, level};
    for (unsigned cut = model.steps.size(); cut; cut = arrivals[cut]->from)
      if (arrivals[cut]->loop)
        plan.loops.push_back(std::move(*arrivals[cut]->loop));
    std::reverse(plan.loops.begin(), plan.loops.end());
    return plan;
  }

private:
  struct Edge {
    enum Kind : uint8_t { Step, Seeds, Loop };

    /// No path through it is lower.
    int64_t level;
    Kind kind;
    unsigned from, to;
    Candidate candidate = {};
    bool isMeasured = false;
    uint64_t number = 0;

    /// The queue gives its greatest first.
    bool operator<(const Edge &other) const {
      auto getKey = [](const Edge &e) {
        return std::tuple(e.level, e.kind != Step, -int64_t(e.from), e.to,
                          e.number);
      };
      return getKey(other) < getKey(*this);
    }
  };
  struct Arrival {
    unsigned from;
    std::optional<ChunkLoop> loop;
    double extraIterations;
  };

  void push(Edge edge) {
    edge.level = std::max(edge.level, level);
    edge.number = numEdges++;
    edges.push(std::move(edge));
  }

  void arrive(unsigned cut, Arrival arrival) {
    arrivals[cut] = std::make_unique<Arrival>(std::move(arrival));
    frontier = std::max(frontier, cut);
    if (cut == model.steps.size())
      return;
    push({model.levels[cut], Edge::Step, cut, cut + 1});
    if (nests[cut] && beginsBuffer(model, cut))
      push({0, Edge::Seeds, cut, cut});
  }

  bool isTired() const {
    return effort > kBaseEffort + kEffortPerStep * frontier;
  }

  void addLoop(unsigned from, unsigned to, Candidate candidate) {
    if (!arrivals[to] && endsBuffer(model, to - 1))
      push({model.liveBefore[to], Edge::Loop, from, to, std::move(candidate)});
  }

  void addLoops(unsigned cut) {
    if (isTired() && cut + kNearSteps < frontier)
      return;
    const Nest &nest = *nests[cut];
    for (auto [loop, extent] : llvm::enumerate(nest.extents)) {
      int64_t tile = getLeastTile(nest, loop, goal.allowsFineChunks);
      while (tile < extent) {
        Role role{unsigned(loop), tile, /*origin=*/0, tile};
        if (!nest.allows(role))
          break;
        auto chain = std::make_shared<const Chain>(growForward(
            {cut, role}, isTired() ? kShortChain : kLongChain, model, nests));
        effort += chain->links.size() + chain->after.size();
        for (unsigned limit : chain->limits)
          addLoop(cut, limit + 1, {chain, limit});
        if (chain->wantedFactor == 1 || chain->wantedFactor >= extent)
          break;
        tile *= chain->wantedFactor;
      }
    }
    if (!haloLoops.empty())
      for (const Candidate &candidate : haloLoops[cut])
        addLoop(cut, candidate.chain->seed + 1, candidate);
  }

  void tryLoop(Edge edge) {
    if (!edge.isMeasured && isTired() &&
        (edge.to - edge.from > kShortChain + 1 ||
         edge.from + kNearSteps < frontier))
      return;
    effort += edge.to - edge.from;
    ChunkLoop loop = edge.candidate.chain->getLoop(edge.candidate.limit);
    measure(loop, model, nests, /*sharesBuffers=*/true);
    double extra = arrivals[edge.from]->extraIterations + loop.extraIterations;
    if (loop.runs.size() > kMaxRuns + 1 || loop.slices.empty() ||
        extra > goal.extraIterations)
      return;
    if (loop.peakBytes <= level)
      return arrive(edge.to, {edge.from, std::move(loop), extra});
    edge.level = loop.peakBytes;
    edge.isMeasured = true;
    push(std::move(edge));
  }

  const BlockModel &model;
  const Nests &nests;
  const ChunkGoal &goal;
  const HaloLoops &haloLoops;
  std::vector<std::unique_ptr<Arrival>> arrivals;
  std::priority_queue<Edge> edges;
  int64_t level;
  unsigned frontier = 0;
  uint64_t effort = 0, numEdges = 0;
};
} // namespace

static bool hasWindow(const Nest &nest) {
  return llvm::any_of(nest.accesses, [](const Nest::Access &access) {
    return llvm::any_of(access.cuts, [](const std::optional<Nest::Cut> &cut) {
      return cut && cut->rows > cut->rowStep;
    });
  });
}

/// Those that end soon after a convolution or the like, and that span a step
/// which is above `level`.
static HaloLoops findHaloLoops(const BlockModel &model, const Nests &nests,
                               int64_t level) {
  constexpr unsigned kReach = 24;
  HaloLoops loops;
  std::optional<unsigned> lastWindow, lastHigh;
  for (auto [step, nest] : llvm::enumerate(nests)) {
    if (model.levels[step] > level)
      lastHigh = step;
    if (nest && hasWindow(*nest))
      lastWindow = step;
    if (!nest || !lastWindow || *lastWindow + kReach < step || !lastHigh ||
        *lastHigh + kReach < step || !endsBuffer(model, step))
      continue;
    loops.resize(nests.size());
    for (auto [loop, extent] : llvm::enumerate(nest->extents))
      for (int64_t chunks = 2; chunks <= std::min(extent, kMaxChunks);
           chunks *= 2) {
        int64_t tile = llvm::divideCeil(extent, chunks);
        Role role{unsigned(loop), tile, /*origin=*/0, tile};
        if (!nest->allows(role) ||
            tile < getLeastTile(*nest, loop, /*isFine=*/false))
          break;
        auto chain = std::make_shared<const Chain>(
            growBackward({unsigned(step), role}, kShortChain, model, nests));
        for (unsigned limit : chain->limits)
          loops[limit].push_back({chain, limit});
      }
  }
  return loops;
}

/// Makes the chunks as large, and shares as few buffers, as `level` allows.
static void relax(ChunkLoop &loop, int64_t level, const BlockModel &model,
                  const Nests &nests) {
  int64_t chunks = loop.countChunks();
  for (int64_t factor = std::max<int64_t>(chunks / 2, 1); factor; --factor) {
    if (chunks % factor != 0 && !llvm::isPowerOf2_64(factor))
      continue;
    ChunkLoop coarse = loop;
    for (Member &member : coarse.body)
      member.role = member.role.coarsened(factor);
    for (bool sharesBuffers : {false, true}) {
      measure(coarse, model, nests, sharesBuffers);
      if (coarse.peakBytes <= level &&
          coarse.runs.size() <= std::max<size_t>(loop.runs.size(), 2)) {
        loop = std::move(coarse);
        return;
      }
    }
  }
}

/// The search lowers the early steps before it knows how high the later ones
/// must be, so it runs again once that is known.
static ChunkPlan search(const BlockModel &model, const Nests &nests,
                        ChunkGoal goal, const HaloLoops &haloLoops) {
  constexpr int64_t kTolerance = 200;
  ChunkPlan plan = PathSearch(model, nests, goal, haloLoops).run();
  if (plan.peakBytes <= goal.peakBytes)
    return plan;
  goal.peakBytes = plan.peakBytes + plan.peakBytes / kTolerance;
  ChunkPlan lean = PathSearch(model, nests, goal, haloLoops).run();
  return lean.peakBytes <= goal.peakBytes ? lean : plan;
}

ChunkPlan fit::chooseChunks(const BlockModel &model, const Nests &nests,
                            const ChunkGoal &goal) {
  constexpr double kGainOfHalos = 0.97;
  ChunkPlan plan = search(model, nests, goal, {});
  if (plan.peakBytes > goal.peakBytes && goal.extraIterations > 0)
    if (HaloLoops haloLoops = findHaloLoops(model, nests, plan.peakBytes / 2);
        !haloLoops.empty()) {
      ChunkPlan other = search(model, nests, goal, haloLoops);
      if (other.peakBytes <=
          std::max<int64_t>(goal.peakBytes, plan.peakBytes * kGainOfHalos))
        plan = std::move(other);
    }
  for (ChunkLoop &loop : plan.loops)
    relax(loop, plan.peakBytes, model, nests);
  plan.peakBytes = std::min(plan.peakBytes, model.getPeak());
  return plan;
}
