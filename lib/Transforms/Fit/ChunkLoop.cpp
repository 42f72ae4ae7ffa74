//===- ChunkLoop.cpp - Steps that run a slice at a time -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ChunkLoop.h"

#include "devmem/Interfaces/Memory.h"

using namespace mlir;
using namespace mlir::devmem;
using namespace mlir::devmem::fit;

SmallVector<unsigned> ChunkLoop::getStepsBefore() const {
  SmallVector<unsigned> steps;
  ArrayRef<Member> inside = body;
  ArrayRef<unsigned> later = after;
  for (unsigned step : llvm::seq(begin, end))
    if (!inside.empty() && inside.front().step == step)
      inside = inside.drop_front();
    else if (!later.empty() && later.front() == step)
      later = later.drop_front();
    else
      steps.push_back(step);
  return steps;
}

std::pair<int64_t, int64_t> fit::getRange(const Nest &nest, Role role,
                                          int64_t chunk) {
  int64_t start = role.origin + chunk * role.step,
          extent = nest.extents[role.loop];
  return {std::clamp<int64_t>(start, 0, extent),
          std::clamp<int64_t>(start + role.width, 0, extent)};
}

/// A chunk at which some member's range is cut short is a run of its own, so
/// that all shapes stay static.
static void findRuns(ChunkLoop &loop, const Nests &nests) {
  int64_t first = INT64_MAX, end = INT64_MIN;
  loop.runs.clear();
  std::tuple<int64_t, int64_t, int64_t, int64_t> seen;
  for (auto [step, role] : loop.body) {
    int64_t extent = nests[step]->extents[role.loop];
    std::tuple key(extent, role.step, role.origin, role.width);
    if (std::exchange(seen, key) == key)
      continue;
    auto getFirstAbove = [&, role = role](int64_t start) {
      return llvm::divideFloorSigned(start - role.origin, role.step) + 1;
    };
    int64_t begun = getFirstAbove(-role.width),
            done = getFirstAbove(extent - 1);
    llvm::append_range(loop.runs,
                       llvm::seq_inclusive(begun, getFirstAbove(-1)));
    llvm::append_range(
        loop.runs,
        llvm::seq_inclusive(getFirstAbove(extent - role.width), done));
    if (role.width == role.step)
      first = std::min(first, begun), end = std::max(end, done);
  }
  llvm::erase_if(loop.runs, [&](int64_t k) { return k < first || k > end; });
  llvm::sort(loop.runs);
  loop.runs.erase(llvm::unique(loop.runs), loop.runs.end());
}

static double countExtraIterations(const ChunkLoop &loop, const Nests &nests) {
  double extra = 0;
  for (auto [step, role] : loop.body) {
    if (role.width == role.step)
      continue;
    const Nest &nest = *nests[step];
    int64_t rows = 0;
    for (auto [first, end] :
         llvm::zip(loop.runs, llvm::drop_begin(loop.runs))) {
      auto [from, to] = getRange(nest, role, first);
      rows += (to - from) * (end - first);
    }
    extra += nest.step->work.iterations *
             std::fdim(double(rows) / nest.extents[role.loop], 1);
  }
  return extra;
}

namespace {
/// Follows the live bytes through a loop's steps, in their new order.
class Simulation {
public:
  Simulation(ChunkLoop &loop, const BlockModel &model, const Nests &nests)
      : loop(loop), model(model), order(loop.getStepsBefore()) {
    body.first = order.size();
    for (Member member : loop.body)
      order.push_back(member.step);
    body.last = order.size() - 1;
    order.append(loop.after);
    for (auto [position, step] : llvm::enumerate(order))
      for (Step::Use use : model.steps[step].uses)
        if (model.buffers[use.buffer].kind != Buffer::Borrowed)
          addUse(use.buffer, position, nests);
  }

  void shrink() {
    loop.slices.clear();
    for (auto &[id, life] : lives) {
      const Buffer &buffer = model.buffers[id];
      if (life.stepsInBody != buffer.numSteps || !life.slice ||
          life.slice->base != buffer.root)
        continue;
      loop.slices.insert({id, *life.slice});
      life.isLocal = true;
      life.bytes = double(life.bytes) * life.slice->width / life.slice->period;
    }
  }

  void share() {
    SmallVector<unsigned> inputs;
    for (auto &[id, life] : lives)
      if (canShare(id) && model.buffers[id].last < loop.end &&
          body.contains(life.span.last) && !isBornInBody(id))
        inputs.push_back(id);
    for (auto &[id, life] : lives) {
      if (!canShare(id) || !isBornInBody(id))
        continue;
      auto *input = llvm::find_if(inputs, [&, id = id](unsigned input) {
        return canFollow(input, id);
      });
      if (input == inputs.end())
        continue;
      loop.shares.push_back({*input, id});
      inputs.erase(input);
    }
  }

  int64_t findPeak() {
    std::vector<int64_t> changes(order.size() + 1);
    for (auto &[id, life] : lives) {
      // All of a buffer that outlasts a chunk is there in every chunk.
      Span held = life.span;
      if (life.stepsInBody && !life.isLocal)
        held.join(body);
      if (model.buffers[id].first >= loop.begin)
        changes[held.first] += life.bytes;
      if (model.buffers[id].last < loop.end)
        changes[held.last + 1] -= life.bytes;
    }
    for (Step::InPlace pair : loop.shares) {
      changes[body.first] -= lives[pair.output].bytes;
      changes[body.last + 1] += lives[pair.output].bytes;
    }
    int64_t live = model.liveBefore[loop.begin], peak = 0;
    for (auto [position, step] : llvm::enumerate(order)) {
      live += changes[position];
      peak = std::max(peak, live - countInPlaceBytes(position) +
                                model.steps[step].scratchBytes);
    }
    return peak;
  }

private:
  struct Life {
    int64_t bytes;
    /// Its positions in the new order.
    Span span = {};
    unsigned stepsInBody = 0;
    std::optional<Slice> slice = {};
    bool isLocal = false;
  };

  void addUse(unsigned buffer, unsigned position, const Nests &nests) {
    Life &life = lives.try_emplace(buffer, Life{model.buffers[buffer].bytes})
                     .first->second;
    life.span.join({position, position});
    if (!body.contains(position))
      return;
    auto [step, role] = loop.body[position - body.first];
    std::optional<Slice> own = nests[step]->getSlice(buffer, role);
    life.slice = life.stepsInBody++ ? join(life.slice, own) : own;
  }

  bool isBornInBody(unsigned id) {
    return model.buffers[id].first >= loop.begin &&
           body.contains(lives[id].span.first);
  }

  bool canShare(unsigned id) {
    const Buffer &buffer = model.buffers[id];
    const Life &life = lives[id];
    return !life.isLocal && !buffer.isYielded && life.slice &&
           !life.slice->hasHalo() && life.slice->base == buffer.root &&
           cast<MemRefType>(buffer.root.getType()).hasStaticShape();
  }

  /// Whether `output` may overwrite each slice of `input`, which is dead by
  /// then.
  bool canFollow(unsigned input, unsigned output) {
    Value from = model.buffers[input].root, to = model.buffers[output].root;
    Operation *a = from.getDefiningOp(), *b = to.getDefiningOp();
    unsigned last = lives[input].span.last, first = lives[output].span.first;
    auto isPair = [&](Step::InPlace pair) {
      return pair.input == input && pair.output == output;
    };
    return lives[input].slice->isAlike(*lives[output].slice) &&
           getElementTypeOrSelf(from) == getElementTypeOrSelf(to) &&
           lives[input].bytes == lives[output].bytes &&
           a->getName() == b->getName() && Memory::of(a) == Memory::of(b) &&
           getAlignment(a, /*option=*/0) >= getAlignment(b, /*option=*/0) &&
           (last < first ||
            (last == first &&
             llvm::any_of(model.steps[order[last]].inPlace, isPair)));
  }

  int64_t countInPlaceBytes(unsigned position) {
    for (auto [input, output] : model.steps[order[position]].inPlace) {
      const Life &from = lives[input], &to = lives[output];
      if (model.buffers[input].last < loop.end && from.span.last == position &&
          (!body.contains(position) ||
           (from.isLocal && to.isLocal && from.slice->isAlike(*to.slice) &&
            !from.slice->hasHalo())))
        return to.bytes;
    }
    return 0;
  }

  ChunkLoop &loop;
  const BlockModel &model;
  SmallVector<unsigned> order;
  Span body;
  llvm::MapVector<unsigned, Life> lives;
};
} // namespace

void fit::measure(ChunkLoop &loop, const BlockModel &model, const Nests &nests,
                  bool sharesBuffers) {
  findRuns(loop, nests);
  loop.extraIterations = countExtraIterations(loop, nests);
  loop.shares.clear();
  Simulation simulation(loop, model, nests);
  simulation.shrink();
  if (sharesBuffers)
    simulation.share();
  loop.peakBytes = simulation.findPeak();
}
