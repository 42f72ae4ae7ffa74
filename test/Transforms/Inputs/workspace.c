// Calls a function that takes its result and its workspace from its caller.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { Length = 128, Calls = 1000 };

typedef struct {
  void *allocated, *aligned;
  int64_t offset, size, stride;
} Row;
typedef struct {
  int64_t bytes, alignment;
} Need;

void _mlir_ciface_square(Row *input, Row *result, Row *workspace);
void _mlir_ciface_square_workspace_size(Need *need, int64_t inputLength,
                                        int64_t resultLength);

static Need need;
static const char *mode;

static int is(const char *name) { return strcmp(mode, name) == 0; }

/// Returns how many elements were wrong, as a pointer.
static void *work(void *seed) {
  char *memory = aligned_alloc(need.alignment, need.bytes + need.alignment);
  int32_t input[Length], result[Length];
  Row inputRow = {input, input, 0, Length, 1};
  Row resultRow = {result, result, 0, Length - is("shape"), 1};
  Row workspace = {memory, memory + is("misaligned"), 0,
                   need.bytes - is("short"), 1};
  intptr_t wrong = 0;
  for (int call = 0; call < Calls; ++call) {
    for (int i = 0; i < Length; ++i)
      input[i] = (int32_t)(intptr_t)seed + call + i;
    _mlir_ciface_square(&inputRow, &resultRow, &workspace);
    for (int i = 0; i < Length; ++i)
      wrong += result[i] != 8 * input[i] * input[i];
  }
  free(memory);
  return (void *)wrong;
}

int main(int argc, char **argv) {
  mode = argv[1];
  _mlir_ciface_square_workspace_size(&need, Length, Length);
  intptr_t wrong = (intptr_t)work(NULL);
  pthread_t other;
  void *otherWrong;
  pthread_create(&other, NULL, work, (void *)5000);
  wrong += (intptr_t)work(NULL);
  pthread_join(other, &otherWrong);
  printf("%ld bytes, aligned to %ld: %ld wrong\n", (long)need.bytes,
         (long)need.alignment, (long)(wrong + (intptr_t)otherWrong));
  return 0;
}
