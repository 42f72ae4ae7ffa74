// An OpenMP runtime that aborts if a block is freed on another device than its
// own, or if its devices start during a call. Each call takes a while.

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static atomic_int count, calls, blocks;

int omp_get_num_devices(void) { return count; }
int omp_target_memcpy(void) { abort(); }

void __tgt_init_all_rtls(void) {
  if (calls)
    abort();
  while (count < 4) {
    ++count;
    sched_yield();
  }
}

static int identify(int device) {
  ++calls;
  sched_yield();
  int identity = device == count ? -1 : device;
  --calls;
  return identity;
}

void *omp_target_alloc(size_t bytes, int device) {
  long *block = malloc(bytes + sizeof(long));
  *block = identify(device);
  ++blocks;
  return block + 1;
}

void omp_target_free(void *pointer, int device) {
  if (!pointer)
    return;
  long *block = (long *)pointer - 1;
  if (*block != identify(device))
    abort();
  --blocks;
  free(block);
}

__attribute__((destructor)) static void report(void) {
  printf("%d devices, %d blocks\n", count, blocks);
}
