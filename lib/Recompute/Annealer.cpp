//===- Annealer.cpp - Simulated annealing of a schedule -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Annealer.h"
#include "Moves.h"

#include <optional>

using namespace devmem::recompute;

namespace {
class Annealer {
public:
  Annealer(const Graph &graph, const Candidate &start, uint64_t seed)
      : graph(graph), timeline(graph), random(seed),
        moves(graph, timeline, random), best(start) {}

  Candidate run(uint64_t steps, const std::function<void(double)> &onProgress);

private:
  double getEnergy() const;
  void steerPrice(double factor);
  void step();

  const Graph &graph;
  Timeline timeline;
  Random random;
  Moves moves;
  Candidate best;
  /// Where the timeline has the best schedule, if `best` does not have it yet.
  std::optional<unsigned> bestVersion;
  double softness = 1, unit = 1, heat = 0, price = 1, energy = 0;
};
} // namespace

double Annealer::getEnergy() const {
  return softness * logOf(timeline.getWeight()) / unit +
         price * timeline.getScore().work;
}

void Annealer::steerPrice(double factor) {
  Score score = timeline.getScore();
  bool wantsMore = score.peak > graph.targetPeak &&
                   score.iterations <= graph.extraIterations;
  price = std::clamp(wantsMore ? price / factor : price * factor, 0.01, 300.0);
  energy = getEnergy();
}

void Annealer::step() {
  if (!moves.propose(1 / (price * unit)) || !timeline.settle() ||
      timeline.size() > graph.maxRuns || !(timeline.getWeight() < 0x1p900))
    return timeline.revert();
  double next = getEnergy();
  if (next > energy && next - energy > -heat * logOf(random.share()))
    return timeline.revert();
  timeline.commit();
  energy = next;
  if (graph.isBetter(timeline.getScore(), best.score)) {
    best.score = timeline.getScore();
    bestVersion = timeline.getVersion();
  }
}

Candidate Annealer::run(uint64_t steps,
                        const std::function<void(double)> &onProgress) {
  constexpr uint64_t stride = 32;
  Candidate current = best;
  // In a long schedule, one change moves the energy by less.
  double grain = std::min(1.0, 600 / static_cast<double>(graph.plain.size()));
  double factor = powerOf2(60.0 * stride / static_cast<double>(steps + 4096));
  for (uint64_t done = 0; done < steps && !graph.isOptimal(best.score);) {
    double share = static_cast<double>(done) / static_cast<double>(steps);
    onProgress(share);
    unit = current.score.peak;
    softness = unit / interpolate(17, 260, share);
    heat = interpolate(7e-3, 3.5e-5, share) * grain;
    timeline.load(current.schedule, softness);
    uint64_t end = std::min(steps, done + 3 * timeline.size() + 128);
    for (energy = getEnergy(); done < end; ++done) {
      if (done % stride == 0)
        steerPrice(factor);
      step();
    }
    if (bestVersion)
      best.schedule = timeline.getSchedule(*bestVersion);
    bestVersion.reset();
    current = {timeline.getSchedule(), timeline.getScore()};
  }
  return best;
}

Candidate
devmem::recompute::anneal(const Graph &graph, const Candidate &start,
                          uint64_t steps, uint64_t seed,
                          const std::function<void(double)> &onProgress) {
  return Annealer(graph, start, seed).run(steps, onProgress);
}
