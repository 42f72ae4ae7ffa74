// The external function of wide.py. Even results are fresh, and odd ones its
// second argument.

#include <stdint.h>
#include <stdlib.h>

typedef struct {
  int32_t *allocated, *aligned;
  int64_t offset;
} Scalar;

// NOLINTNEXTLINE(readability-identifier-naming)
void _mlir_ciface_wide(Scalar *results, Scalar *first, Scalar *second) {
  for (int i = 0; i < 40; ++i) {
    results[i] = *second;
    if (i % 2 == 0) {
      results[i].allocated = results[i].aligned = malloc(sizeof(int32_t));
      *results[i].aligned = 1000;
    }
  }
}
