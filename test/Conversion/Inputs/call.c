// Usage: PROGRAM FUNCTION [A [B]] calls a lowered function of two i64s.

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  void (*function)(int64_t, int64_t) = dlsym(dlopen(NULL, RTLD_NOW), argv[1]);
  if (!function)
    return 2;
  function(argc > 2 ? strtoll(argv[2], NULL, 0) : 0,
           argc > 3 ? strtoll(argv[3], NULL, 0) : 0);
  return 0;
}
