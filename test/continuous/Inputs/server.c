// A server that forks a worker for each batch of requests. At SIGHUP it runs
// the file that now has its name. With an argument, it serves so many batches.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile unsigned Sum;
static volatile sig_atomic_t ShouldReload;

__attribute__((noipa)) static void parse(unsigned Request) {
  if (Request % 5 == 0)
    Sum += Request;
  else if (Request % 3 == 0)
    Sum ^= Request;
}

__attribute__((noipa)) static void respond(unsigned Request) {
  for (unsigned Left = Request % 4; Left; --Left)
    Sum += Left;
#if RELEASE > 1
  if (Request % 9 == RELEASE)
    Sum -= RELEASE;
#endif
}

#if RELEASE > 2
__attribute__((noipa)) static void audit(unsigned Request) {
  if (Request & 8)
    Sum *= 3;
}
#endif

__attribute__((noipa)) static void serve(void) {
  for (unsigned Request = 0; Request < 10000000; ++Request) {
    parse(Request);
    respond(Request);
#if RELEASE > 2
    audit(Request);
#endif
  }
}

static void reload(int Signal) { ShouldReload = Signal; }

int main(int Count, char **Arguments) {
  signal(SIGHUP, reload);
  alarm(900);
  for (int Left = Count > 1 ? atoi(Arguments[1]) : -1; Left; --Left) {
    if (ShouldReload)
      execv(Arguments[0], Arguments);
    if (fork() == 0) {
      serve();
      if (Count > 1)
        printf("%u\n", Sum);
      return 0;
    }
    wait(NULL);
  }
}
