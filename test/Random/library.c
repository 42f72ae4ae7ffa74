// The external functions of the random programs. externals.py has their types.

#define _GNU_SOURCE
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
  unsigned char *allocated, *aligned;
  int64_t offset, sizes[2], strides[2];
} MemRef;

enum { kTableRows = 4, kTableColumns = 8, kMaxElementBytes = 8, kNumTypes = 5 };
static _Alignas(64) unsigned char tables[kNumTypes][kTableRows * kTableColumns *
                                                    kMaxElementBytes];

static unsigned char *at(const MemRef *m, int64_t i, int64_t j, int bytes) {
  return m->aligned +
         (m->offset + i * m->strides[0] + j * m->strides[1]) * bytes;
}

static uint32_t readAll(const MemRef *m, int bytes) {
  uint32_t hash = 1;
  for (int64_t i = 0; i < m->sizes[0]; ++i)
    for (int64_t j = 0; j < m->sizes[1]; ++j)
      for (int k = 0; k < bytes; ++k)
        hash = hash * 31 + at(m, i, j, bytes)[k];
  return hash;
}

static void writeAll(const MemRef *m, int64_t salt, int bytes) {
  for (int64_t i = 0; i < m->sizes[0]; ++i)
    for (int64_t j = 0; j < m->sizes[1]; ++j)
      memset(at(m, i, j, bytes), (int)(salt + 7 * i + j) & 63, bytes);
}

static MemRef allocate(int64_t rows, int64_t columns, int bytes) {
  unsigned char *memory = malloc(rows * columns * bytes + 1);
  MemRef m = {memory, memory, 0, {rows, columns}, {columns, 1}};
  writeAll(&m, rows, bytes);
  return m;
}

/// All rows but the first, unless there is no other.
static MemRef getRest(MemRef m) {
  if (m.sizes[0] > 1) {
    --m.sizes[0];
    m.offset += m.strides[0];
  }
  return m;
}

static MemRef getTable(unsigned char *table) {
  return (MemRef){
      table, table, 0, {kTableRows, kTableColumns}, {kTableColumns, 1}};
}

#define DEFINE(type, bytes, index)                                             \
  uint32_t _mlir_ciface_lib_read_##type(MemRef *m) {                           \
    return readAll(m, bytes);                                                  \
  }                                                                            \
  void _mlir_ciface_lib_write_##type(MemRef *m, int64_t salt) {                \
    writeAll(m, salt, bytes);                                                  \
  }                                                                            \
  void _mlir_ciface_lib_same_##type(MemRef *result, MemRef *m) {               \
    *result = *m;                                                              \
  }                                                                            \
  void _mlir_ciface_lib_rest_##type(MemRef *result, MemRef *m) {               \
    *result = getRest(*m);                                                     \
  }                                                                            \
  void _mlir_ciface_lib_lend_##type(MemRef *result, MemRef *m) {               \
    *result = getRest(*m);                                                     \
  }                                                                            \
  void _mlir_ciface_lib_fresh_##type(MemRef *result, int64_t rows,             \
                                     int64_t columns) {                        \
    *result = allocate(rows, columns, bytes);                                  \
  }                                                                            \
  void _mlir_ciface_lib_either_##type(MemRef *result, MemRef *m,               \
                                      unsigned char isFresh) {                 \
    *result = isFresh & 1 ? allocate(2, 3, bytes) : *m;                        \
  }                                                                            \
  void _mlir_ciface_lib_table_##type(MemRef *result) {                         \
    *result = getTable(tables[index]);                                         \
  }

DEFINE(i8, 1, 0)
DEFINE(i16, 2, 1)
DEFINE(i32, 4, 2)
DEFINE(i64, 8, 3)
DEFINE(f32, 4, 4)

/// Keeps one program's writes from the next.
void lib_reset(void) { memset(tables, 0, sizeof(tables)); }

/// So that a loop whose stack grows need not run for long.
void lib_limit_stack(void) {
  struct rlimit limit;
  getrlimit(RLIMIT_STACK, &limit);
  limit.rlim_cur = 1 << 20;
  setrlimit(RLIMIT_STACK, &limit);
}

/// LLVM's handlers allocate, and so may hang if the heap is corrupt.
__attribute__((constructor)) static void crashQuietly(void) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(SIGABRT, SIG_DFL);
  signal(SIGSEGV, SIG_DFL);
  signal(SIGFPE, SIG_DFL);
}

static void exitAtOnce(int status, void *unused) {
  (void)unused;
  _exit(status);
}

/// Returns true in a new process. The old one waits for it, and prints how it
/// ended. So one batch can have many exits, and still be checked for leaks.
bool lib_fork(int64_t seed) {
  int ends[2];
  fflush(stdout);
  pid_t child = pipe(ends) ? -1 : fork();
  if (child < 0) {
    perror("lib_fork");
    abort();
  }
  if (child == 0) {
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    setvbuf(stdout, NULL, _IONBF, 0);
    on_exit(exitAtOnce, NULL);
    alarm(60);
    return true;
  }
  close(ends[1]);
  FILE *output = fdopen(ends[0], "r");
  char line[512], first[sizeof(line)] = "";
  while (fgets(line, sizeof(line), output))
    if (!*first)
      strcpy(first, line);
  fclose(output);
  int status;
  waitpid(child, &status, 0);
  first[strcspn(first, "\n")] = 0;
  // After a failed cf.assert stock code aborts, and devmem-run returns 1.
  const char *guard = strstr(first, "guard ");
  if (guard)
    printf("%ld, stops at %s\n", (long)seed, guard);
  else
    printf("%ld, ends with %s %d %s\n", (long)seed,
           WIFEXITED(status) ? "status" : "signal",
           WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), first);
  return false;
}
