// A program's own failure hook, which reads the failure as Runtime.h declares
// it.

#include "devmem/Runtime/Runtime.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const statusNames[] = {
    [DEVMEM_ERROR_INVALID_ARGUMENT] = "invalid",
    [DEVMEM_ERROR_OUT_OF_MEMORY] = "full",
    [DEVMEM_ERROR_NO_SUCH_DEVICE] = "missing",
    [DEVMEM_ERROR_VENDOR] = "vendor"};

void devmemOnFailure(const char *location, const DevmemFailure *failure) {
  printf("%s: %s device=%d bytes=%" PRIu64 " %s=%" PRIu64 ": %s\n", location,
         statusNames[failure->status], failure->device, failure->bytes,
         failure->limitName ? failure->limitName : "unlimited",
         failure->limitValue, failure->message);
  exit(0);
}
