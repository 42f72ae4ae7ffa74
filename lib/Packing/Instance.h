//===- Instance.h - The problem as the solvers see it -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_PACKING_INSTANCE_H
#define DEVMEM_LIB_PACKING_INSTANCE_H

#include "Support.h"

namespace devmem::packing {

/// The bytes [low, high) of an item, which it needs in columns [first, last).
struct Piece {
  int32_t first, last;
  int64_t low, high;
};

/// A buffer that needs bytes in some of the columns [first, last).
struct Item {
  int32_t first, last;
  int64_t size;
  /// A multiple of the instance's granule, unless the item is fixed.
  int64_t alignment;
  /// The least offset allowed; for a fixed item, the only one.
  int64_t floor;
  /// What the item stands for: a buffer, or an item of a larger instance.
  int32_t origin;
  /// Its range in Instance::pieces, which is empty unless it has gaps.
  int32_t firstPiece, lastPiece;
  bool isFixed;

  bool hasGaps() const { return firstPiece != lastPiece; }
};

/// Time is reduced to columns: the moments at which the set of live buffers is
/// maximal. Two buffers overlap in time just if they share a column.
struct Instance {
  /// In order of their first column; of those, the longest first.
  std::vector<Item> items;
  std::vector<Piece> pieces;
  int32_t numColumns = 0;
  /// Divides every offset of a layout in which no item can move down.
  int64_t granule = 1;
  bool hasFixedItems = false;

  int32_t size() const { return static_cast<int32_t>(items.size()); }
  /// Whether every item is a rectangle that is free to move.
  bool isPlain() const { return !hasFixedItems && pieces.empty(); }

  template <typename Visit>
  void forEachPiece(const Item &item, Visit visit) const {
    if (!item.hasGaps())
      visit(Piece{item.first, item.last, 0, item.size});
    for (int32_t i = item.firstPiece; i < item.lastPiece; ++i)
      visit(pieces[i]);
  }
};

/// An offset for each item of an instance.
struct Layout {
  std::vector<int64_t> offsets;
  /// kInfinity if there is no layout.
  int64_t height = kInfinity;

  bool exists() const { return height != kInfinity; }
};

int64_t computeHeight(const Instance &instance,
                      const std::vector<int64_t> &offsets);

/// Makes an instance from items whose pieces are given in any unit of time.
class InstanceBuilder {
public:
  /// The item to come needs its bytes [low, high) during [lower, upper).
  void addPiece(int64_t lower, int64_t upper, int64_t low, int64_t high);
  /// An item is left out if no piece was added since the last.
  void addItem(int32_t origin, int64_t size, int64_t alignment, int64_t floor,
               bool isFixed);
  Instance build() &&;

private:
  /// A time, and the index of a piece that starts or ends then.
  using Event = std::pair<int64_t, int32_t>;

  void assignColumns();

  Instance instance;
  std::vector<Piece> pieces;
  std::vector<Event> starts, ends;
};

/// Leaves out the buffers that never need a byte. The rest have no defect.
Instance makeInstance(const std::vector<Buffer> &buffers);

/// Returns the bytes that are live in each column, with each piece rounded up
/// to a multiple of `granule`.
std::vector<int64_t> computeLoads(const Instance &instance, int64_t granule);

int32_t findFullestColumn(const Instance &instance);

/// Returns a height below which there is no layout. It counts the padding that
/// alignment forces on all but the top item of a column.
int64_t computeBound(const Instance &instance);

/// Returns the least common multiple of the alignments, or kInfinity.
int64_t findCommonAlignment(const Instance &instance);

/// Items that can be packed by themselves, starting at offset `base`.
struct Part {
  Instance instance;
  int64_t base = 0;
};

/// Cuts an instance wherever no item crosses. An item that spans all that is
/// left around it loses nothing by lying at the bottom, so it gets its entry in
/// `offsets`, by origin, and joins no part.
std::vector<Part> split(const Instance &instance,
                        std::vector<int64_t> &offsets);

} // namespace devmem::packing

#endif // DEVMEM_LIB_PACKING_INSTANCE_H
