//===- Stages.h - Lowers the peak of a function by one method ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_FIT_STAGES_H
#define DEVMEM_LIB_TRANSFORMS_FIT_STAGES_H

#include "BlockRewriter.h"

namespace mlir::devmem::fit {

enum class Method {
  /// Changes nothing, and only finds the peak.
  None,
  Recompute,
  Chunk,
  /// Makes masks and the like where they are read, for a later `Chunk`.
  Regenerate,
};

struct StageGoal {
  Method method;
  /// By the model of live bytes, which packing may miss.
  int64_t peakBytes = 0;
  /// The share of its iterations that each block may add. May be infinite.
  double extraWork = 0;
  /// For the solver, over all blocks.
  uint64_t steps = 0;
  bool allowsFineChunks = false;
  function_ref<void(double)> onProgress = {};
  /// If there is one, the bytes of other memory spaces do not count.
  std::optional<Attribute> space = {};
};

/// What a stage may assume of a function, or none if it must leave that alone.
using PolicyFn = function_ref<std::optional<Assumptions>(FunctionOpInterface)>;

struct StageResult {
  int64_t peakBytes = 0;
  Changes changes = {};
  bool hasChanged = false;
  /// The functions whose new order is right only if their arguments do not
  /// overlap.
  SmallVector<FunctionOpInterface> reliant = {};
};

/// Rewrites the blocks of `function` and of its callees that are above the
/// goal, the inner ones first.
StageResult runStage(FunctionOpInterface function, ModuleBuffers &buffers,
                     const StageGoal &goal, PolicyFn getPolicy);

} // namespace mlir::devmem::fit

#endif // DEVMEM_LIB_TRANSFORMS_FIT_STAGES_H
