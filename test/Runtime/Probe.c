//===- Probe.c - One allocation, from C, in a new process -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Usage: RuntimeProbe BACKEND DEVICE [LIBRARY]
//
// Opens LIBRARY locally, as a language binding would. Then allocates from a
// default pool, and leaves the free to an exit handler that runs after the
// vendor's own.
//
//===----------------------------------------------------------------------===//

#include "devmem/Runtime/Runtime.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static DevmemPool *pool;
static void *block;

static void freeLate(void) {
  if (block)
    printf("late free: status %d\n", devmemPoolFree(pool, block, NULL));
}

int main(int argc, char **argv) {
  if (argc < 3 || (argc > 3 && !dlopen(argv[3], RTLD_LAZY | RTLD_LOCAL)))
    return 2;
  atexit(freeLate);
  DevmemBackend backend = (DevmemBackend)atoi(argv[1]);
  DevmemPoolInfo info;
  if (devmemPoolGetDefault(backend, atoi(argv[2]), DEVMEM_SCOPE_DEVICE,
                           DEVMEM_POOL_CACHING, &pool) ||
      devmemPoolGetInfo(pool, &info) ||
      devmemPoolAlloc(pool, 1000, 512, NULL, &block)) {
    printf("status %d: %s\n", devmemGetLastFailure()->status,
           devmemGetLastError());
    return 1;
  }
  printf("allocated on device %d\n", info.device);
  return 0;
}
