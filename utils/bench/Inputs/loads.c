// Does a fixed amount of work, in tasks of one kind:
//   loads KIND TASKS STEPS
// A task takes STEPS steps. KIND is "steady" for one after another, "bursts"
// for a sleep of 20 ms after each, and "threads" or "processes" for a new one
// for each.

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static long Steps;
static volatile unsigned Sink;

static void *work(void *Result) {
  unsigned State = 1;
  for (long Step = 0; Step < Steps; ++Step) {
    State = State * 1664525 + 1013904223;
    if (Step % 4 == 0)
      Sink = State;
  }
  return Result;
}

int main(int Argc, char **Argv) {
  if (Argc != 4)
    return 2;
  Steps = atol(Argv[3]);
  for (long Left = atol(Argv[2]); Left > 0; --Left) {
    if (!strcmp(Argv[1], "threads")) {
      pthread_t Thread;
      pthread_create(&Thread, NULL, work, NULL);
      pthread_join(Thread, NULL);
    } else if (!strcmp(Argv[1], "processes")) {
      if (!fork())
        _exit(work(NULL) != NULL);
      wait(NULL);
    } else {
      work(NULL);
      if (!strcmp(Argv[1], "bursts"))
        usleep(20000);
    }
  }
  return 0;
}
