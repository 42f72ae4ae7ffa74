// options NAME VALUE...: compiles standard input with these options of the
// pipeline, and prints the float that its @main returns, or else the error.

#include "devmem/CAPI/Jit.h"

#include <stdio.h>

int main(int argc, char **argv) {
  static char source[1 << 16];
  size_t length = fread(source, 1, sizeof source, stdin);
  DevmemJitOptions *options = devmemJitOptionsCreate();
  for (int index = 1; index + 1 < argc; index += 2)
    devmemJitOptionsAddPipelineOption(options, argv[index], argv[index + 1]);

  DevmemJitModule *module = NULL;
  DevmemValue result;
  DevmemJitStatus status =
      devmemJitCompile(source, length, "input", options, &module);
  if (!status)
    status = devmemJitCall(devmemJitModuleLookup(module, "main"), NULL, 0,
                           &result, /*stream=*/NULL);
  if (status)
    puts(devmemJitGetLastMessage());
  else
    printf("%g\n", result.real);
  devmemJitModuleDestroy(module);
  devmemJitOptionsDestroy(options);
  return status != DEVMEM_JIT_SUCCESS;
}
