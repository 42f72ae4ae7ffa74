// With -Wl,--wrap=main, runs each case of a program's @main in a process of its
// own: first its correct twin, and then with the fault.

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void __real_main(void);

static int chosenCase, fault;

int getCase(void) { return chosenCase; }
int getFault(void) { return fault; }

static void run(void) {
  printf("case %d, %s\n", chosenCase, fault ? "faulty" : "correct");
  fflush(stdout);
  if (!fork()) {
    dup2(STDOUT_FILENO, STDERR_FILENO);
    __real_main();
    exit(0);
  }
  int status;
  wait(&status);
  puts(status ? "fails" : "passes");
}

int __wrap_main(int argc, char **argv) {
  for (int index = 1; index < argc; ++index) {
    chosenCase = atoi(argv[index]);
    for (fault = 0; fault < 2; ++fault)
      run();
  }
  return 0;
}
