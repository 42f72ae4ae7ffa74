//===- CudaTarget.h - Programs that run on CUDA -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_LIB_JIT_CUDATARGET_H
#define DEVMEM_LIB_JIT_CUDATARGET_H

#include "devmem/Jit/Target.h"

namespace mlir::devmem {

const JitTarget &getCudaTarget();

/// Makes a `gpu.launch` of each linalg op on the host that begins with parallel
/// loops, with one thread for each of their iterations. Ops with `math` in them
/// need the toolkit's libdevice, and stay on the host unless `hasLibdevice`.
void mapLinalgToKernels(ModuleOp module, bool hasLibdevice);

} // namespace mlir::devmem

#endif // DEVMEM_LIB_JIT_CUDATARGET_H
