//===- MemoryProfile.h - A function's live bytes ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_ANALYSIS_MEMORYPROFILE_H
#define DEVMEM_LIB_ANALYSIS_MEMORYPROFILE_H

#include "LiveBytes.h"
#include "devmem/Analysis/BufferFlow.h"
#include "devmem/Interfaces/Memory.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::devmem {

/// What a dynamic extent is taken to be, where sizes must be compared.
inline constexpr int64_t kTypicalExtent = 64;

/// The bytes of a buffer of `type`, with typical extents.
double getTypicalBytes(MemRefType type, const DataLayout &layout);

/// The most bytes at one time, with and without the function's results.
struct Peaks {
  double all = 0, temporaries = 0;

  bool isAbove(Peaks other) const {
    return all > other.all || temporaries > other.temporaries;
  }
};

/// The live bytes of each memory, in which results are told from temporaries.
class MemoryUse {
public:
  void add(const Memory &memory, Span span, double bytes, bool isResult);
  /// The sums of the memories' peaks.
  Peaks getPeaks(Span span = {0, ~0u}) const;
  /// Whether any memory has a higher peak than in `other`.
  bool isAbove(const MemoryUse &other) const;

private:
  struct Levels {
    LiveBytes all, temporaries;
  };
  Peaks getPeaks(const Memory &memory, Span span) const;

  llvm::MapVector<Memory, Levels> memories;
};

/// The bytes of a function's allocations that are live at each position, by the
/// planner's rules for lifetimes and for working in place. No plan needs less.
class MemoryProfile {
public:
  struct Buffer {
    Memory memory;
    double bytes = 0;
    Span live;
    bool isResult = false;
  };

  explicit MemoryProfile(const BufferFlow &flow);

  const Buffer &get(Value allocated) const { return buffers.at(allocated); }
  Peaks getPeaks(Span span = {0, ~0u}) const { return use.getPeaks(span); }

  /// Gives buffers of one memory other lifetimes, unless that would raise a
  /// peak. Returns whether it did.
  bool tryChange(ArrayRef<std::pair<Value, Span>> lifetimes);

private:
  void setLifetime(Value allocated, Span live);

  DenseMap<Value, Buffer> buffers;
  MemoryUse use;
};

} // namespace mlir::devmem

#endif // DEVMEM_LIB_ANALYSIS_MEMORYPROFILE_H
