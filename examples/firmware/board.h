// All that board.c offers in the place of a C library.

#ifndef BOARD_H
#define BOARD_H

/// Prints on the debugger's console, which QEMU shows.
void printString(const char *text);

#endif // BOARD_H
