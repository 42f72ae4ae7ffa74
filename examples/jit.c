#include "devmem/CAPI/Jit.h"

#include <stdio.h>
#include <string.h>

static const char source[] =
    "func.func @square(%x: tensor<?xf32>) -> tensor<?xf32> {\n"
    "  %y = arith.mulf %x, %x : tensor<?xf32>\n"
    "  return %y : tensor<?xf32>\n"
    "}";

int main(void) {
  DevmemJitModule *module;
  if (devmemJitCompile(source, strlen(source), "square.mlir", NULL, &module))
    return fputs(devmemJitGetLastMessage(), stderr), 1;
  const DevmemJitFunction *square = devmemJitModuleLookup(module, "square");

  float data[] = {1, 2, 3};
  int64_t shape[] = {3};
  DLTensor x = {data, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, shape, NULL, 0};
  DevmemValue argument = {.kind = DEVMEM_VALUE_TENSOR, .tensor = &x}, y;
  if (devmemJitCall(square, &argument, 1, &y, /*stream=*/NULL))
    return fputs(devmemJitGetLastMessage(), stderr), 1;
  printf("%g\n", ((float *)y.result->dl_tensor.data)[2]);
  y.result->deleter(y.result);

  x.dtype.bits = 64;
  if (devmemJitCall(square, &argument, 1, &y, NULL) == DEVMEM_JIT_ERROR_TYPE)
    puts(devmemJitGetLastMessage());
  devmemJitModuleDestroy(module);
  return 0;
}
