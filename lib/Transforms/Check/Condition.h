//===- Condition.h - Boolean functions of a program's choices ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_CHECK_CONDITION_H
#define DEVMEM_LIB_TRANSFORMS_CHECK_CONDITION_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/DenseMap.h"

#include <tuple>
#include <vector>

namespace mlir::devmem::check {

class ConditionTable;

/// A set of executions, as a function of the choices that they make. Equal
/// sets compare equal. The default is the empty set.
class Condition {
public:
  Condition() = default;
  static Condition constant(bool value) { return {nullptr, value}; }
  static Condition always() { return constant(true); }
  static Condition select(Condition test, Condition then, Condition otherwise);

  bool isNever() const { return id == 0; }
  bool implies(Condition other) const {
    return select(other, {}, *this).isNever();
  }
  /// Whether it depends on a choice that is trusted to be made rightly.
  bool isTrusted() const;
  /// Whether building on it would be costly.
  bool isLarge() const;

  bool operator==(Condition other) const { return id == other.id; }
  bool operator!=(Condition other) const { return id != other.id; }
  Condition operator!() const { return select(*this, {}, always()); }
  Condition operator&(Condition rhs) const { return select(*this, rhs, {}); }
  Condition operator|(Condition rhs) const {
    return select(*this, always(), rhs);
  }
  Condition operator^(Condition rhs) const { return select(*this, !rhs, rhs); }
  Condition &operator&=(Condition rhs) { return *this = *this & rhs; }
  Condition &operator|=(Condition rhs) { return *this = *this | rhs; }

private:
  friend class ConditionTable;
  Condition(ConditionTable *table, unsigned id) : table(table), id(id) {}

  ConditionTable *table = nullptr;
  unsigned id = 0;
};

/// Holds conditions as a reduced, ordered binary decision diagram. The newest
/// choice is tested first, so entering a branch takes one step at any depth.
///
/// Such a diagram can grow exponentially, so the table has a budget of steps.
/// Once that is exhausted, its answers mean nothing.
class ConditionTable {
public:
  ConditionTable() = default;
  ConditionTable(const ConditionTable &) = delete;

  /// A new choice that may go either way.
  Condition createChoice() { return create(/*isTrusted=*/false); }
  /// A new choice, such as an ownership flag, whose ties to the others are not
  /// known, and which the program is assumed to get right.
  Condition createTrusted() { return create(/*isTrusted=*/true); }

  void allow(int64_t steps) { stepsLeft += steps; }
  void spend(int64_t steps) { exhausted |= (stepsLeft -= steps) < 0; }
  bool isExhausted() const { return exhausted; }

private:
  friend class Condition;
  using Triple = std::tuple<unsigned, unsigned, unsigned>;

  struct Node {
    /// 0 for the two constants; odd if the choice is trusted.
    unsigned choice = 0;
    unsigned then = 0, otherwise = 0;
    /// Of the diagram as a tree, saturated.
    uint16_t size = 0;
    bool isTrusted = false;
  };

  Condition create(bool isTrusted);
  unsigned getNode(unsigned choice, unsigned then, unsigned otherwise);
  unsigned select(unsigned test, unsigned then, unsigned otherwise,
                  unsigned depth);

  std::vector<Node> nodes{2};
  DenseMap<Triple, unsigned> nodeIds, selections;
  unsigned numChoices = 0;
  int64_t stepsLeft = 1 << 16;
  bool exhausted = false;
};

} // namespace mlir::devmem::check

#endif // DEVMEM_LIB_TRANSFORMS_CHECK_CONDITION_H
