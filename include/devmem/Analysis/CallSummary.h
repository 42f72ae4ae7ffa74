//===- CallSummary.h - What a call does with buffers ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_ANALYSIS_CALLSUMMARY_H
#define DEVMEM_ANALYSIS_CALLSUMMARY_H

#include "devmem/Analysis/Allocator.h"
#include "llvm/ADT/BitmaskEnum.h"

namespace mlir::devmem {
LLVM_ENABLE_BITMASK_ENUMS_IN_NAMESPACE();

/// What may happen to a buffer, besides being read and written.
enum class Fate : uint8_t {
  None = 0,
  /// Something that cannot be followed may keep it.
  Escapes = 1 << 0,
  /// Its address is used for more than comparisons.
  AddressTaken = 1 << 1,
  Freed = 1 << 2,
  /// It reaches a free that may also be given other buffers, or a callee's.
  FreedIndirectly = 1 << 3,
  Returned = 1 << 4,
  /// It reaches a value that may also be another buffer.
  Merged = 1 << 5,
  /// The program relies on it being an allocation of its own.
  Distinct = 1 << 6,
  /// Work on it may go on, up to a point that is only assumed. Its explicit
  /// free is then better evidence than its last use.
  Busy = 1 << 7,
  /// It has uses that the IR does not show.
  Hidden = Escapes | AddressTaken,
  LLVM_MARK_AS_BITMASK_ENUM(Busy)
};

inline bool hasAny(Fate fates, Fate wanted) {
  return (fates & wanted) != Fate::None;
}

/// Which buffers a function's result may be.
struct ResultSummary {
  SmallVector<unsigned, 2> arguments;
  /// Other results that may be the same fresh buffer.
  SmallVector<unsigned, 2> siblings;
  SmallVector<FlatSymbolRefAttr, 1> globals;
  /// Of the buffers allocated during the call; `None` if it returns none.
  Allocator allocator;
  /// What the callee did with those.
  Fate fate = Fate::None;
  /// Whether the caller's free of those is ours to insert.
  bool isInferred = false;
  /// May be a buffer of none of the kinds above.
  bool mayBeUnknown = false;
  /// Its aligned pointer may lie inside the buffer and not at its start.
  bool isShifted = false;
  /// May also be globals that `globals` has no room for.
  bool hasMoreGlobals = false;
  /// May be any argument. To keep the summary small only the call's first
  /// buffer lists them, and each other has its neighbours as `siblings`.
  bool mayBeAnyArgument = false;

  bool mayBeFresh() const { return allocator.kind != Allocator::None; }
  bool mayBeBorrowed() const {
    return !arguments.empty() || !siblings.empty() || !globals.empty() ||
           mayBeUnknown;
  }
  bool operator==(const ResultSummary &other) const {
    auto fields = [](const ResultSummary &r) {
      return std::tie(r.arguments, r.siblings, r.globals, r.allocator, r.fate,
                      r.isInferred, r.mayBeUnknown, r.isShifted,
                      r.hasMoreGlobals, r.mayBeAnyArgument);
    };
    return fields(*this) == fields(other);
  }
};

/// All that the analysis of a caller needs to know of a callee.
struct CallSummary {
  SmallVector<Fate> arguments;
  SmallVector<ResultSummary, 1> results;

  bool operator==(const CallSummary &other) const {
    return arguments == other.arguments && results == other.results;
  }
};

} // namespace mlir::devmem

#endif // DEVMEM_ANALYSIS_CALLSUMMARY_H
