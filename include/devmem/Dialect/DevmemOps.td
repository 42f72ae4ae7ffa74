//===- DevmemOps.td - All of the dialect -------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_DIALECT_DEVMEMOPS_TD
#define DEVMEM_DIALECT_DEVMEMOPS_TD

include "devmem/Dialect/BufferOps.td"
include "devmem/Dialect/CheckOps.td"
include "devmem/Dialect/PoolOps.td"
include "devmem/Dialect/QueueOps.td"
include "devmem/Dialect/RawOps.td"
include "devmem/Dialect/StreamOps.td"

#endif // DEVMEM_DIALECT_DEVMEMOPS_TD
