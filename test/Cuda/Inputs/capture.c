// Runs `step` directly, which loads its kernels, and then from a graph,
// directly, and from the graph again.

#include <stdint.h>
#include <stdio.h>
#include <string.h>

int cuInit(unsigned), cuDevicePrimaryCtxRetain(void **, int),
    cuCtxSetCurrent(void *), cuStreamCreate(void **, unsigned),
    cuMemAllocManaged(int32_t **, size_t, unsigned),
    cuStreamBeginCapture_v2(void *, int), cuStreamEndCapture(void *, void **),
    cuGraphInstantiateWithFlags(void **, void *, unsigned long long),
    cuGraphLaunch(void *, void *), cuStreamSynchronize(void *);

void step(void *stream, int32_t *allocated, int32_t *aligned, int64_t offset,
          int64_t size, int64_t stride);

int main(void) {
  void *context, *stream, *graph, *executable;
  int32_t *sum;
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) ||
      cuCtxSetCurrent(context) || cuStreamCreate(&stream, 1) ||
      cuMemAllocManaged(&sum, 16, 1))
    return 1;
  memset(sum, 0, 16);
  step(stream, sum, sum, 0, 4, 1);
  if (cuStreamBeginCapture_v2(stream, 0))
    return 1;
  step(stream, sum, sum, 0, 4, 1);
  if (cuStreamEndCapture(stream, &graph) ||
      cuGraphInstantiateWithFlags(&executable, graph, 0) ||
      cuGraphLaunch(executable, stream))
    return 2;
  step(stream, sum, sum, 0, 4, 1);
  if (cuGraphLaunch(executable, stream) || cuStreamSynchronize(stream))
    return 3;
  printf("%d\n", sum[3]);
}
