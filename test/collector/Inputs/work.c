// Carries out its arguments in order, as pairs of a verb and an operand.

#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { FaultsPerTask = 20, MaxThreads = 256 };

static pthread_t Threads[MaxThreads];
static pthread_barrier_t Gate;
static int ThreadCount;

__attribute__((noipa)) void fault(volatile char *Page) { *Page = 1; }

__attribute__((noipa)) void spin(void) {
  for (volatile int I = 0; I < 1000000; ++I)
    ;
}

static void makeFaults(int Count) {
  char *Page =
      mmap(0, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(Page, 1, MADV_NOHUGEPAGE);
  while (Count--) {
    fault(Page);
    madvise(Page, 1, MADV_DONTNEED);
  }
}

static void spinFor(int Milliseconds) {
  clock_t End = clock() + Milliseconds * (CLOCKS_PER_SEC / 1000);
  while (clock() < End)
    spin();
}

static void *runThread(void *Unused) {
  pthread_barrier_wait(&Gate);
  makeFaults(FaultsPerTask);
  return Unused;
}

// The threads wait for joinThreads().
static void startThreads(int Count) {
  pthread_barrier_init(&Gate, 0, Count + 1);
  for (ThreadCount = 0; ThreadCount < Count; ++ThreadCount)
    pthread_create(&Threads[ThreadCount], 0, runThread, 0);
}

static void joinThreads(void) {
  pthread_barrier_wait(&Gate);
  while (ThreadCount)
    pthread_join(Threads[--ThreadCount], 0);
}

// Makes 2^Levels processes, counting this one.
static void forkTree(int Levels) {
  pid_t Root = getpid();
  while (Levels--)
    if (fork() < 0)
      abort();
  makeFaults(FaultsPerTask);
  while (wait(0) > 0)
    ;
  if (getpid() != Root)
    _exit(0);
}

static off_t recordedSize(void) {
  struct stat Status;
  return stat("perf.data", &Status) == 0 ? Status.st_size : 0;
}

// Waits for the recorder after each burst, so that at most two are in its ring.
static void makeBursts(int Count) {
  while (Count--) {
    makeFaults(100);
    off_t Before = recordedSize();
    prctl(PR_SET_NAME, "work"); // One more record, and of another size.
    while (recordedSize() == Before)
      usleep(2000);
  }
}

int main(int Argc, char **Argv) {
  alarm(120); // A failed test leaves nothing behind.
  for (int I = 1; I + 1 < Argc; I += 2) {
    const char *Verb = Argv[I];
    const char *Operand = Argv[I + 1];
    int Number = atoi(Operand);
    if (!strcmp(Verb, "faults"))
      makeFaults(Number);
    else if (!strcmp(Verb, "spin"))
      spinFor(Number);
    else if (!strcmp(Verb, "threads"))
      startThreads(Number);
    else if (!strcmp(Verb, "join"))
      joinThreads();
    else if (!strcmp(Verb, "forks"))
      forkTree(Number);
    else if (!strcmp(Verb, "bursts"))
      makeBursts(Number);
    else if (!strcmp(Verb, "signal-parent"))
      kill(getppid(), !strcmp(Operand, "STOP")   ? SIGSTOP
                      : !strcmp(Operand, "CONT") ? SIGCONT
                                                 : Number);
    else if (!strcmp(Verb, "sleep"))
      sleep(Number);
    else if (!strcmp(Verb, "create"))
      close(creat(Operand, 0600));
    else if (!strcmp(Verb, "await"))
      while (access(Operand, F_OK) != 0)
        usleep(5000);
    else if (!strcmp(Verb, "say"))
      puts(Operand);
    else if (!strcmp(Verb, "exit"))
      return Number;
    else
      abort();
  }
}
