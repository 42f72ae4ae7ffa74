// Starts a 32-bit RISC-V or a Cortex-M, runs main, and reports through
// semihosting.

#include "board.h"

#include <stdint.h>

// From firmware.ld.
extern uint32_t data_image[], data_start[], data_end[], bss_start[], bss_end[];
extern char stack_top[];

int main(void);
static void askHost(uintptr_t request, const void *argument);

enum { kWriteText = 4, kExit = 0x20, kApplicationExit = 0x20026 };

void printString(const char *text) { askHost(kWriteText, text); }

static void stop(int status) {
  uintptr_t reason[] = {kApplicationExit, (uintptr_t)status};
  askHost(kExit, reason);
}

/// A check that fails ends here, as any other trap does.
__attribute__((used, aligned(4))) static void onFault(void) {
  printString("error: trap\n");
  stop(1);
}

__attribute__((used, noinline)) static void runMain(void) {
  for (uint32_t *from = data_image, *to = data_start; to != data_end;)
    *to++ = *from++;
  for (uint32_t *to = bss_start; to != bss_end;)
    *to++ = 0;
  stop(main());
}

#ifdef __riscv

static void askHost(uintptr_t request, const void *argument) {
  register uintptr_t a0 __asm__("a0") = request;
  register const void *a1 __asm__("a1") = argument;
  __asm__ volatile(".balign 16\n.option push\n.option norvc\n"
                   "slli zero, zero, 31\nebreak\nsrai zero, zero, 7\n"
                   ".option pop"
                   : "+r"(a0)
                   : "r"(a1)
                   : "memory");
}

__attribute__((naked, section(".start"))) void reset(void) {
  __asm__("la sp, stack_top\n"
          "la t0, onFault\ncsrw mtvec, t0\n"
          "li t0, 1 << 13\ncsrs mstatus, t0\n" // Turns on the FPU.
          "tail runMain");
}

#else

static void askHost(uintptr_t request, const void *argument) {
  register uintptr_t r0 __asm__("r0") = request;
  register const void *r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void reset(void) {
  *(volatile uint32_t *)0xe000ed88 |= 0xf << 20; // Turns on the FPU.
  __asm__ volatile("dsb\nisb");
  runMain();
}

__attribute__((used, section(".start"))) static const struct {
  char *stack;
  void (*handlers[3])(void);
} vectors = {stack_top, {reset, onFault, onFault}};

#endif
