//===- Problem.h - Buffers to pack into one arena ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_PACKING_PROBLEM_H
#define DEVMEM_PACKING_PROBLEM_H

#include <cstdint>

namespace devmem::packing {

/// A buffer that is live at the times in [lower, upper).
struct Buffer {
  int64_t lower = 0;
  int64_t upper = 0;
  int64_t size = 0;
  int64_t alignment = 1;
};

} // namespace devmem::packing

#endif // DEVMEM_PACKING_PROBLEM_H
