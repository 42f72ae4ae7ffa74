// What vector.print calls, without the cost of loading MLIR's runner library.

#include <inttypes.h>
#include <stdio.h>

void printI64(int64_t value) { printf("%" PRId64, value); }
void printU64(uint64_t value) { printf("%" PRIu64, value); }
void printF32(float value) { printf("%g", value); }
void printF64(double value) { printf("%g", value); }
void printString(const char *text) { fputs(text, stdout); }
void printNewline(void) { putchar('\n'); }
void printComma(void) { fputs(", ", stdout); }
