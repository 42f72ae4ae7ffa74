//===- Nest.h - How a nest of loops can run in chunks -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_FIT_NEST_H
#define DEVMEM_LIB_TRANSFORMS_FIT_NEST_H

#include "BlockModel.h"
#include "Geometry.h"

namespace mlir::devmem::fit {

/// What one nest does in a chunk loop. In chunk k, its `loop` runs `width`
/// iterations from `origin + k * step`, as far as it has those. If that is more
/// than `step`, the rest is a *halo*, which the next chunk computes again.
struct Role {
  unsigned loop;
  int64_t step, origin, width;

  /// The role in a loop whose chunks are `factor` of these.
  Role coarsened(int64_t factor) const {
    return {loop, step * factor, origin, width + step * (factor - 1)};
  }
};

/// The places of a buffer that chunk k may touch: in each `period`, those up to
/// `width` from `origin + k * step`.
struct Slice {
  Value base;
  int64_t periods, period, step, origin, width;

  bool hasHalo() const { return width > step; }
  int64_t countElements() const { return periods * width; }
  /// Whether it is cut in the same way as `other`, of whichever buffer.
  bool isAlike(const Slice &other) const {
    return std::tie(periods, period, step, origin, width) ==
           std::tie(other.periods, other.period, other.step, other.origin,
                    other.width);
  }
  bool operator==(const Slice &other) const {
    return base == other.base && isAlike(other);
  }
  bool operator!=(const Slice &other) const { return !(*this == other); }
};

/// The least slice that holds both, if they move in step.
std::optional<Slice> join(std::optional<Slice> a, std::optional<Slice> b);

/// A step that is one nest of loops, with no effect but on its operands.
class Nest {
public:
  /// An index into one dimension: a sum of multiples of loops, and a constant.
  struct Index {
    SmallVector<std::pair<unsigned, int64_t>, 2> terms;
    int64_t constant = 0;

    int64_t getCoefficient(unsigned loop) const;
    bool isLoop() const {
      return terms.size() == 1 && terms[0].second == 1 && constant == 0;
    }
  };

  /// How splitting a loop splits an access: along one dimension, into *rows*.
  struct Cut {
    unsigned dimension;
    int64_t period, rowStride, firstRow;
    /// How far an iteration moves on, and how many rows it touches.
    int64_t rowStep, rows;
  };

  struct Access {
    const Step::Access *access;
    std::optional<Geometry> geometry = {};
    /// Of an operand, or of a load in the body. One that is not known is empty.
    SmallVector<std::optional<Index>, 4> indices = {};
    /// For each loop.
    SmallVector<std::optional<Cut>, 4> cuts = {};

    std::optional<Slice> getSlice(Role role) const;
  };

  static std::optional<Nest> match(const Step &step, BufferSizes &sizes);

  /// What all its accesses to `buffer` touch together. None if it writes the
  /// buffer, and a chunk depends on what another leaves there.
  std::optional<Slice> getSlice(unsigned buffer, Role role) const;
  /// Whether the chunks, run in turn, do what the whole nest does. Each sum
  /// then keeps its order.
  bool allows(Role role) const;
  /// Those that it allows, and in which it touches exactly `slice` of `buffer`.
  /// `factor` is raised if coarser chunks would give another.
  SmallVector<Role, 1> findRoles(unsigned buffer, const Slice &slice,
                                 int64_t &factor) const;
  /// How many rows the chunk's `iterations` touch of an operand's dimension.
  int64_t countRows(const Index &index, unsigned loop,
                    int64_t iterations) const;

  const Step *step;
  /// At their bounds.
  SmallVector<int64_t, 4> extents;
  /// For each loop, an operand's dimension that has its extent if that is
  /// dynamic.
  SmallVector<std::pair<Value, unsigned>, 4> dynamicExtents;
  SmallVector<Access, 4> accesses;

private:
  bool addOperand(Access &access, AffineMap map);
  bool addLoad(Access &access);
  std::optional<Cut> findCut(const Access &access, unsigned loop) const;
  bool keepsOrderOfSums(unsigned loop) const;

  llvm::SmallBitVector canSplit;
};

} // namespace mlir::devmem::fit

#endif // DEVMEM_LIB_TRANSFORMS_FIT_NEST_H
