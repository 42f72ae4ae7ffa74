//===- Verifier.h - Check a layout ------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_PACKING_VERIFIER_H
#define DEVMEM_PACKING_VERIFIER_H

#include "devmem/Packing/Problem.h"

namespace devmem::packing {

/// Returns the first way in which `offsets` fail to lay `buffers` out in an
/// arena of `height` bytes, or nothing if they are right. Shares no code with
/// the packer, and takes O(n log n).
std::optional<std::string> verify(const std::vector<Buffer> &buffers,
                                  const std::vector<int64_t> &offsets,
                                  int64_t height);

} // namespace devmem::packing

#endif // DEVMEM_PACKING_VERIFIER_H
