// With -Wl,--wrap=main, gives an exit status to a @main that returns nothing.

void __real_main(void);

int __wrap_main(void) {
  __real_main();
  return 0;
}
