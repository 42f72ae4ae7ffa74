//===- CudaBackend.cpp - Memory from the CUDA driver ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Backends.h"
#include "Failure.h"

DevmemBackendTable devmem::getCudaBackend() {
  DevmemBackendTable table{};
  table.name = "CUDA";
  table.countDevices = [](void *, int32_t *) {
    return fail(DEVMEM_ERROR_BACKEND_UNAVAILABLE,
                "this build has no CUDA back end");
  };
  table.open = [](void *, int32_t, DevmemScope, DevmemMemoryInfo *) {
    return fail(DEVMEM_ERROR_BACKEND_UNAVAILABLE,
                "this build has no CUDA back end");
  };
  return table;
}
