//===- ChunkLoop.h - Steps that run a slice at a time -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_FIT_CHUNKLOOP_H
#define DEVMEM_LIB_TRANSFORMS_FIT_CHUNKLOOP_H

#include "BlockRewriter.h"
#include "Nest.h"

namespace mlir::devmem::fit {

/// The nest of each step of a block that is one.
using Nests = std::vector<std::optional<Nest>>;

struct Member {
  unsigned step;
  Role role;
};

/// A run of a block's steps, of which some run in one loop over chunks. The
/// others come before or after that loop.
struct ChunkLoop {
  unsigned begin, end;
  /// In order.
  SmallVector<Member> body;
  SmallVector<unsigned> after;

  /// The temporaries that only the body uses, which shrink to one slice.
  llvm::MapVector<unsigned, Slice> slices = {};
  /// Outputs that take the place of an input, one slice behind it.
  SmallVector<Step::InPlace> shares = {};
  /// The first chunk of each run of chunks that are alike, and then their end.
  SmallVector<int64_t> runs = {};
  int64_t peakBytes = 0;
  /// Those that halos add.
  double extraIterations = 0;

  SmallVector<unsigned> getStepsBefore() const;
  int64_t countChunks() const { return runs.back() - runs.front(); }
};

/// The iterations of a member's loop in `chunk`, as a half-open range.
std::pair<int64_t, int64_t> getRange(const Nest &nest, Role role,
                                     int64_t chunk);

/// Works out the second group of the loop's fields from the first.
void measure(ChunkLoop &loop, const BlockModel &model, const Nests &nests,
             bool sharesBuffers);

/// Rewrites the block with `loops`, which are in order and do not overlap.
void emitChunkLoops(ArrayRef<ChunkLoop> loops, const BlockModel &model,
                    const Nests &nests, Changes &changes);

} // namespace mlir::devmem::fit

#endif // DEVMEM_LIB_TRANSFORMS_FIT_CHUNKLOOP_H
