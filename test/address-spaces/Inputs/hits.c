// Usage: hits COUNT [PROGRAM ARGS...]. Calls hit() COUNT times, and then
// becomes PROGRAM.

#include "hit.h"

#include <stdlib.h>
#include <unistd.h>

int main(int Argc, char **Argv) {
  hitTimes(atoi(Argv[1]));
  return Argc > 2 ? execv(Argv[2], Argv + 2) : 0;
}
