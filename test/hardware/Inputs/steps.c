// Short tasks that each run 100 equally hot functions once, in about 30,000
// taken branches: steps processes|threads COUNT. With no argument, it is one.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TEN(Apply, Tens)                                                       \
  Apply(Tens##0) Apply(Tens##1) Apply(Tens##2) Apply(Tens##3) Apply(Tens##4)   \
      Apply(Tens##5) Apply(Tens##6) Apply(Tens##7) Apply(Tens##8)              \
          Apply(Tens##9)
// clang-format off
#define HUNDRED(Apply)                                                         \
  TEN(Apply, 0) TEN(Apply, 1) TEN(Apply, 2) TEN(Apply, 3) TEN(Apply, 4)        \
  TEN(Apply, 5) TEN(Apply, 6) TEN(Apply, 7) TEN(Apply, 8) TEN(Apply, 9)
// clang-format on
#define DEFINE(Number)                                                         \
  __attribute__((noipa)) void step##Number(void) {                             \
    for (int I = 0; I < 300; ++I)                                              \
      Sink = I;                                                                \
  }
#define CALL(Number) step##Number();

static volatile int Sink;
HUNDRED(DEFINE)

static void *runSteps(void *Unused) {
  HUNDRED(CALL)
  return Unused;
}

int main(int Argc, char **Argv) {
  if (Argc == 1)
    return runSteps(NULL) != NULL;
  for (int Left = atoi(Argv[2]); Left; --Left) {
    pthread_t Thread;
    if (strcmp(Argv[1], "threads") == 0) {
      pthread_create(&Thread, NULL, runSteps, NULL);
      pthread_join(Thread, NULL);
    } else if (vfork()) {
      wait(NULL);
    } else {
      execl(*Argv, *Argv, NULL);
    }
  }
}
