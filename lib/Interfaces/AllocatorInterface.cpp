//===- AllocatorInterface.cpp - A dialect's own allocator -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "devmem/Interfaces/AllocatorInterface.h"

MLIR_DEFINE_EXPLICIT_TYPE_ID(::mlir::devmem::AllocatorInterface)
