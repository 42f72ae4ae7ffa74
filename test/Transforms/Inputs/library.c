// A library that lends, gives, keeps and frees memrefs of four integers.

#include <stdint.h>
#include <stdlib.h>

typedef struct {
  int32_t *allocated, *aligned;
  int64_t offset, size, stride;
} MemRef;

static int32_t primes[] = {2, 3, 5, 7};
static MemRef kept;

void _mlir_ciface_table(MemRef *result) {
  *result = (MemRef){primes, primes, 0, 4, 1};
}
void _mlir_ciface_same(MemRef *result, const MemRef *given) {
  *result = *given;
}
void _mlir_ciface_keep(const MemRef *given) { kept = *given; }
int32_t read_kept(void) { return kept.aligned[0]; }
void _mlir_ciface_consume(const MemRef *given) { free(given->allocated); }
