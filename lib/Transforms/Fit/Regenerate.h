//===- Regenerate.h - Makes masks where they are read -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_TRANSFORMS_FIT_REGENERATE_H
#define DEVMEM_LIB_TRANSFORMS_FIT_REGENERATE_H

#include "Recompute/Problem.h"

namespace mlir::devmem::fit {

/// A schedule in which each value that is cheap to make from far smaller ones,
/// such as a mask or an upsampled image, is made just before it is read. A
/// chunk loop can then make it a slice at a time. It is made again for later
/// readers while that stays within `extraIterations`.
::devmem::recompute::Schedule
regenerate(const ::devmem::recompute::Problem &problem, double extraIterations);

} // namespace mlir::devmem::fit

#endif // DEVMEM_LIB_TRANSFORMS_FIT_REGENERATE_H
