// Usage: sandbox [strict]
// Frees a busy thread's block after forbidding membarrier, and with `strict`
// sched_setaffinity too.

#define _GNU_SOURCE
#include "devmem/Runtime/Runtime.h"

#include <assert.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static DevmemPool *pool;
static void *_Atomic kept;
static atomic_bool stop;

static void forbid(unsigned call) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
  assert(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
  assert(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

static void *own(void *unused) {
  void *first, *block;
  assert(!devmemPoolAlloc(pool, 64, 0, NULL, &first));
  for (unsigned long round = 0; !stop; ++round) {
    assert(!devmemPoolAlloc(pool, 64, 0, NULL, &block));
    assert(!devmemPoolFree(pool, block, NULL));
    // By now the heap's lock has dropped its fence.
    if (round == 10000)
      kept = first;
  }
  return NULL;
}

int main(int argc, char **argv) {
  assert(!devmemPoolCreate(DEVMEM_BACKEND_HOST, DEVMEM_HOST_DEVICE,
                           DEVMEM_SCOPE_HOST, DEVMEM_POOL_CACHING, NULL,
                           &pool));
  pthread_t owner;
  assert(!pthread_create(&owner, NULL, own, NULL));
  while (!kept)
    sched_yield();

  cpu_set_t before, after;
  assert(!sched_getaffinity(0, sizeof before, &before));
  forbid(SYS_membarrier);
  if (argc > 1)
    forbid(SYS_sched_setaffinity);
  assert(!devmemPoolFree(pool, kept, NULL));
  assert(!sched_getaffinity(0, sizeof after, &after));
  assert(CPU_EQUAL(&before, &after));

  stop = 1;
  pthread_join(owner, NULL);
  uint64_t used;
  assert(!devmemPoolGetStat(pool, DEVMEM_STAT_USED, &used));
  printf("%d bytes are used\n", (int)used);
  return devmemPoolDestroy(pool);
}
