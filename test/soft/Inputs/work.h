// Work that is measured in CPU time, so that a busy machine gets as many ticks.
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define LEAF(Name)                                                             \
  __attribute__((noipa)) void Name(void) {}

static inline long milliseconds(clockid_t Clock) {
  struct timespec Now;
  clock_gettime(Clock, &Now);
  return Now.tv_sec * 1000 + Now.tv_nsec / 1000000;
}

#define FOR_CPU_MS(Span)                                                       \
  for (long End = milliseconds(CLOCK_THREAD_CPUTIME_ID) + (Span);              \
       milliseconds(CLOCK_THREAD_CPUTIME_ID) < End;)

static inline void repeat(void (*Leaf)(void), int Times) {
  while (Times--)
    Leaf();
}

static inline void work(void (*Leaf)(void), long Span) {
  FOR_CPU_MS(Span) repeat(Leaf, 100000);
}

static inline int exists(const char *Path) { return access(Path, F_OK) == 0; }
static inline void touch(const char *Path) { close(creat(Path, 0644)); }
