// Numbers the host as libgomp did before GCC 11. PyTorch's wheels carry one.

#include <stdlib.h>

int omp_get_num_devices(void) { return 0; }
int omp_get_initial_device(void) { return -2; }
int omp_target_memcpy(void) { abort(); }

void *omp_target_alloc(size_t bytes, int device) {
  return device == -2 ? malloc(bytes) : NULL;
}

void omp_target_free(void *pointer, int device) {
  if (device != -2)
    abort();
  free(pointer);
}
