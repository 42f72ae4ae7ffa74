//===- Packer.h - Give each buffer an offset in one arena -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_PACKING_PACKER_H
#define DEVMEM_PACKING_PACKER_H

#include "devmem/Packing/Problem.h"

#include <functional>

namespace devmem::packing {

/// Cheap enough for a compiler to spend on every function.
inline constexpr unsigned kDefaultEffort = 2;
/// This effort, and any higher, sets no limit on the steps.
inline constexpr unsigned kMaxEffort = 16;

struct Progress {
  /// The height of the best layout so far.
  int64_t height = 0;
  /// No layout is lower than this.
  int64_t provedBound = 0;
  int64_t steps = 0;
};

struct Options {
  /// Stop at the first layout that is no higher. Without it, minimise.
  std::optional<int64_t> capacity = {};
  /// 0 runs only the heuristics. Each level allows four times the steps of
  /// search of the one before.
  unsigned effort = kDefaultEffort;
  uint64_t seed = 0;
  /// Called every million steps or so once a layout exists. Returning false
  /// ends the search with the best layout so far.
  std::function<bool(const Progress &)> onProgress = {};
};

enum class Status {
  /// No layout is lower, and this one fits the capacity if there is one.
  Optimal,
  /// The layout fits the capacity if there is one. A lower one may exist.
  Feasible,
  /// The capacity is proved too small. The layout is valid, but higher.
  Infeasible,
  /// The effort ran out. The layout is valid, but higher than the capacity.
  GaveUp,
  /// The sizes add up to more than kMaxHeight. There is no layout.
  Overflow,
  /// findDefect() names a malformed buffer. There is no layout.
  Invalid,
};

/// Returns "optimal", "feasible", "infeasible", "gave up", and so on.
const char *toString(Status status);

struct Plan {
  /// One for each buffer, if there is a layout.
  std::vector<int64_t> offsets;
  /// The greatest offset + size.
  int64_t height = 0;
  /// The most bytes live at once.
  int64_t lowerBound = 0;
  Status status = Status::Optimal;
  /// No layout is lower. Alignment, fixed offsets and finished searches can
  /// raise this above `lowerBound`.
  int64_t provedBound = 0;
  int64_t steps = 0;

  bool hasLayout() const {
    return status != Status::Overflow && status != Status::Invalid;
  }
  bool fits() const {
    return status == Status::Optimal || status == Status::Feasible;
  }
  bool isOptimal() const { return hasLayout() && height == provedBound; }
};

/// Gives the buffers offsets such that those live at the same time share no
/// byte. The same arguments give the same plan on every machine.
Plan pack(const std::vector<Buffer> &buffers, const Options &options = {});

} // namespace devmem::packing

#endif // DEVMEM_PACKING_PACKER_H
