//===- Coarsening.cpp - Search with items glued together ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Coarsening.h"

#include "Search.h"

#include <map>
#include <numeric>

using namespace devmem::packing;

namespace {
/// An instance, and where each item of the original lies in it.
class Coarsening {
public:
  Coarsening(const Instance &original, int32_t percentSkipped, Random &random)
      : instance(original), period(findCommonAlignment(original)),
        owners(original.size()), offsets(original.size()) {
    std::iota(owners.begin(), owners.end(), 0);
    for (int32_t i = 0; i < original.size(); ++i)
      isSkipped.push_back(random.below(100) < percentSkipped);
  }

  /// Returns whether anything was glued.
  bool glue();
  const Instance &getInstance() const { return instance; }
  Layout expand(const Layout &layout) const;

private:
  /// An item lies `offset` above the bottom of the item that leads its group.
  struct Link {
    int32_t leader;
    int64_t offset;
  };

  bool canGlue(int32_t i) const {
    return !isSkipped[i] && instance.items[i].size % period == 0;
  }
  bool stack(std::vector<Link> &links);
  bool lineUp(std::vector<Link> &links);
  void rebuild(const std::vector<Link> &links);

  Instance instance;
  int64_t period;
  std::vector<bool> isSkipped;
  /// For each original item, its item in `instance` and its offset in that.
  std::vector<int32_t> owners;
  std::vector<int64_t> offsets;
};
} // namespace

bool Coarsening::stack(std::vector<Link> &links) {
  bool changed = false;
  for (int32_t i = 0, leader = -1; i < instance.size(); ++i) {
    const Item &item = instance.items[i];
    if (!canGlue(i))
      continue;
    if (leader < 0 || instance.items[leader].first != item.first ||
        instance.items[leader].last != item.last) {
      leader = i;
      continue;
    }
    links[i] = {leader, instance.items[leader].size};
    instance.items[leader].size += item.size;
    changed = true;
  }
  return changed;
}

bool Coarsening::lineUp(std::vector<Link> &links) {
  bool changed = false;
  std::map<std::pair<int32_t, int64_t>, int32_t> leadersByEndAndSize;
  for (int32_t i = 0; i < instance.size(); ++i) {
    const Item &item = instance.items[i];
    if (!canGlue(i))
      continue;
    auto before = leadersByEndAndSize.find({item.first, item.size});
    if (before != leadersByEndAndSize.end()) {
      links[i] = {before->second, 0};
      instance.items[before->second].last = item.last;
      leadersByEndAndSize.erase(before);
      changed = true;
    }
    leadersByEndAndSize[{item.last, item.size}] = links[i].leader;
  }
  return changed;
}

void Coarsening::rebuild(const std::vector<Link> &links) {
  std::vector<Item> &items = instance.items;
  for (int32_t i = 0; i < instance.size(); ++i) {
    Item &leader = items[links[i].leader];
    leader.alignment = std::lcm(leader.alignment, items[i].alignment);
  }
  InstanceBuilder builder;
  for (int32_t i = 0; i < instance.size(); ++i)
    if (links[i].leader == i) {
      builder.addPiece(items[i].first, items[i].last, 0, items[i].size);
      builder.addItem(i, items[i].size, items[i].alignment, 0,
                      /*isFixed=*/false);
    }
  instance = std::move(builder).build();

  std::vector<int32_t> newIndex(links.size());
  std::vector<bool> wasSkipped = isSkipped;
  for (int32_t i = 0; i < instance.size(); ++i) {
    newIndex[instance.items[i].origin] = i;
    isSkipped[i] = wasSkipped[instance.items[i].origin];
  }
  for (size_t i = 0; i < owners.size(); ++i) {
    offsets[i] += links[owners[i]].offset;
    owners[i] = newIndex[links[owners[i]].leader];
  }
}

bool Coarsening::glue() {
  std::vector<Link> links;
  for (int32_t i = 0; i < instance.size(); ++i)
    links.push_back({i, 0});
  if (!stack(links) && !lineUp(links))
    return false;
  rebuild(links);
  return true;
}

Layout Coarsening::expand(const Layout &layout) const {
  Layout expanded{offsets, layout.height};
  for (size_t i = 0; i < owners.size(); ++i)
    expanded.offsets[i] += layout.offsets[owners[i]];
  return expanded;
}

Layout devmem::packing::searchCoarsened(const Instance &instance,
                                        int64_t target, int32_t percentSkipped,
                                        int64_t deadline, Random &random,
                                        Budget &budget) {
  if (!instance.isPlain())
    return {};
  Coarsening coarsening(instance, percentSkipped, random);
  do
    budget.spend(150 * int64_t(coarsening.getInstance().size()));
  while (!budget.isPast(deadline) && coarsening.glue());

  const Instance &coarse = coarsening.getInstance();
  if (coarse.size() > instance.size() - instance.size() / 16 ||
      !Search::canHandle(coarse))
    return {};
  Search search(coarse, random);
  if (search.run(target, deadline, budget) != Search::Result::Found)
    return {};
  return coarsening.expand(search.getLayout());
}
