// Three forked workers each call work 1,000 times, and end with _exit(7).

#include <sys/wait.h>
#include <unistd.h>
__attribute__((noipa)) void work(void) {}
int main(void) {
  for (int Worker = 0, Status; Worker < 3; ++Worker) {
    if (!fork()) {
      for (int I = 0; I < 1000; ++I)
        work();
      _exit(7);
    }
    if (wait(&Status) < 0 || WEXITSTATUS(Status) != 7)
      return 1;
  }
}
