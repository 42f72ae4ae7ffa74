//===- ChunkSearch.h - Chooses a block's chunk loops ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_FIT_CHUNKSEARCH_H
#define DEVMEM_LIB_TRANSFORMS_FIT_CHUNKSEARCH_H

#include "ChunkLoop.h"

namespace mlir::devmem::fit {

struct ChunkGoal {
  /// No more is chunked, and no finer, than this peak needs.
  int64_t peakBytes;
  /// For halos.
  double extraIterations;
  /// Whether a loop may have very many chunks, or cut rows into short pieces.
  /// Both make it slow.
  bool allowsFineChunks;
};

struct ChunkPlan {
  std::vector<ChunkLoop> loops;
  int64_t peakBytes;
};

ChunkPlan chooseChunks(const BlockModel &model, const Nests &nests,
                       const ChunkGoal &goal);

} // namespace mlir::devmem::fit

#endif // DEVMEM_LIB_TRANSFORMS_FIT_CHUNKSEARCH_H
