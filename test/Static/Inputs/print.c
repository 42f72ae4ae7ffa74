// What vector.print calls, on a board or on the host. A float shows its bits.

#include <stdint.h>

void printString(const char *text);
#if __STDC_HOSTED__
#include <stdio.h>
void printString(const char *text) { fputs(text, stdout); }
#endif

void printU64(uint64_t value) {
  char text[17];
  for (int i = 15; i >= 0; --i, value >>= 4)
    text[i] = "0123456789abcdef"[value & 15];
  text[16] = 0;
  printString(text);
}
void printI64(int64_t value) { printU64((uint64_t)value); }
void printF32(float value) {
  union {
    float value;
    uint32_t bits;
  } both = {value};
  printU64(both.bits);
}
void printNewline(void) { printString("\n"); }
