//===- Maps.cpp - The entry points of Maps.h ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "KeptArrays.h"

#include <optional>
#include <utility>

using namespace devmem;

namespace {
/// flang's `CFI_cdesc_t`, which its dimensions follow.
struct Descriptor {
  struct Dimension {
    ptrdiff_t lowerBound, extent, strideInBytes;
  };

  void *base;
  size_t elementBytes;
  int version;
  uint8_t rank, type, attribute, extra;

  bool hasKnownLayout() const {
    return version == 20180515 || version == 20240719;
  }
  bool mayBeDerived() const { return type == 42 || (extra & 1); }
  bool isPointerOrAllocatable() const { return attribute != 0; }
};

/// The memory that an address and a count stand for.
struct Extent {
  Range range;
  /// Whether each byte of the range is meant.
  bool isExact;
};

struct Loan {
  const void *argument;
  Range range;
};

struct Frame {
  bool isHandedOver = false;
  std::vector<Loan> loans;
};

struct Thread {
  KeptArrays arrays;
  std::vector<Frame> frames;
  Frame nextFrame;
  std::vector<MapClause> clauses;
  /// Such a clause gives a region whatever is present at its address.
  bool hasEmptyClause = false;
};
} // namespace

/// Lasts from the outermost devmemMapsEnter to its devmemMapsLeave. A plain
/// pointer, so that exit handlers can still run target regions.
static thread_local Thread *current = nullptr;

static constexpr Range everything = {0, ~Address(0)};

static Extent findDescribed(const Descriptor &descriptor) {
  if (!descriptor.hasKnownLayout())
    return {everything, false};
  if (!descriptor.base)
    return {{}, true};
  Address base = toAddress(descriptor.base);
  Range range = {base, base + descriptor.elementBytes};
  size_t bytes = descriptor.elementBytes;
  const auto *dimensions =
      reinterpret_cast<const Descriptor::Dimension *>(&descriptor + 1);
  for (unsigned i = 0; i < descriptor.rank; ++i) {
    auto [lowerBound, extent, stride] = dimensions[i];
    // An assumed size is -1.
    if (extent <= 0)
      return {extent ? everything : Range(), false};
    (stride < 0 ? range.begin : range.end) +=
        static_cast<Address>(stride) * static_cast<Address>(extent - 1);
    bytes *= static_cast<size_t>(extent);
  }
  return {range, bytes == range.size()};
}

static Range findLent(const void *argument) {
  std::optional<Range> hull;
  for (auto [lentFor, range] : current->frames.back().loans)
    if (lentFor == argument)
      hull = !hull ? range
                   : Range{std::min(hull->begin, range.begin),
                           std::max(hull->end, range.end)};
  return hull.value_or(everything);
}

static Extent findExtent(const void *address, int64_t bytes) {
  if (bytes == DEVMEM_MAPS_ANYWHERE)
    return {everything, false};
  if (!address)
    return {{}, true};
  if (bytes == DEVMEM_MAPS_DESCRIBED)
    return findDescribed(*static_cast<const Descriptor *>(address));
  if (bytes == DEVMEM_MAPS_LENT)
    return {findLent(address), false};
  Address begin = toAddress(address);
  return {{begin, begin + static_cast<size_t>(bytes)}, true};
}

size_t devmemMapsEnter() {
  if (!current)
    current = new Thread;
  current->frames.push_back(std::exchange(current->nextFrame, {}));
  return current->frames.size() - 1;
}

void devmemMapsLeave(size_t index) {
  // An exception may have skipped the frames above.
  std::vector<Frame> &frames = current->frames;
  if (!frames[index].isHandedOver)
    current->arrays.releaseAll();
  frames.resize(index);
  if (frames.empty())
    delete std::exchange(current, nullptr);
}

void devmemMapsHandOver() { current->nextFrame.isHandedOver = true; }

void devmemMapsLend(const void *argument, const void *address, int64_t bytes) {
  current->nextFrame.loans.push_back(
      {argument, findExtent(address, bytes).range});
}

void devmemMapsTouch(const void *address, int64_t bytes, uint32_t access) {
  auto [range, isExact] = findExtent(address, bytes);
  if (bytes == DEVMEM_MAPS_DESCRIBED && address) {
    const auto &descriptor = *static_cast<const Descriptor *>(address);
    if ((access & DEVMEM_MAPS_DEEP) && descriptor.mayBeDerived())
      return current->arrays.releaseAll();
    if ((access & DEVMEM_MAPS_DEEP) && !descriptor.isPointerOrAllocatable())
      access &= ~DEVMEM_MAPS_FREE;
  }
  if (!isExact)
    access &= ~(DEVMEM_MAPS_WHOLE | DEVMEM_MAPS_NEW);
  if (!range.empty())
    current->arrays.touch(range, access);
}

void devmemMapsFindQuiet(const void *address, int64_t bytes, uint32_t access,
                         uint64_t found[2]) {
  Range range = findExtent(address, bytes).range;
  Range quiet = address ? current->arrays.findQuiet(range, access) : Range();
  found[0] = quiet.begin;
  found[1] = quiet.empty() ? 0 : quiet.size() - range.size() + 1;
}

void devmemMapsRelease() { current->arrays.releaseAll(); }

void devmemMapsDiscard() {
  current->arrays.touch(everything, DEVMEM_MAPS_FREE | DEVMEM_MAPS_WHOLE);
}

void devmemMapsAddClause(const void *address, int64_t bytes, uint32_t flags) {
  if (address && bytes > 0)
    current->clauses.push_back({findExtent(address, bytes).range, flags});
  else if (address)
    current->hasEmptyClause = true;
}

void devmemMapsAddOverwrite(const void *address, int64_t bytes) {
  Range range = bytes > 0 ? findExtent(address, bytes).range : Range();
  for (MapClause &clause : current->clauses)
    if (clause.range.overlaps(range))
      clause.overwritten.add(range);
}

void devmemMapsPrepare(int32_t construct, int32_t device, int32_t condition,
                       int64_t capacity) {
  // A region that runs on the host is not held to its clauses.
  if (std::exchange(current->hasEmptyClause, false) ||
      (!condition && construct == DEVMEM_MAPS_REGION))
    current->arrays.releaseAll();
  else if (condition)
    current->arrays.prepare(DevmemMapsConstruct(construct), device,
                            static_cast<size_t>(capacity), current->clauses);
  current->clauses.clear();
}
