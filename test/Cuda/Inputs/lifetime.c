// Calls lowered code from other threads, a forked child and an exit handler.

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int64_t allocate(int32_t device);
void release(int32_t device, int64_t address);

static int64_t addresses[8];

static void *allocateOne(void *slot) {
  int64_t *address = slot;
  *address = allocate((address - addresses) % 2);
  return NULL;
}

static void releaseAtExit(void) {
  release(0, addresses[0]);
  puts("released after the driver had shut down");
}

static void runChild(int allocates) {
  int status;
  fflush(stdout);
  if (fork() == 0) {
    release(0, addresses[0]);
    if (allocates)
      allocate(0);
    _exit(0);
  }
  wait(&status);
  printf("the child %s\n", status ? "failed" : "succeeded");
}

int main(void) {
  atexit(releaseAtExit);
  pthread_t threads[8];
  for (int i = 0; i < 8; ++i)
    pthread_create(&threads[i], NULL, allocateOne, &addresses[i]);
  for (int i = 0; i < 8; ++i)
    pthread_join(threads[i], NULL);
  for (int i = 1; i < 8; ++i)
    release(i % 2, addresses[i]);
  runChild(/*allocates=*/0);
  runChild(/*allocates=*/1);
}
