// Calls leaf() as often as its argument says. RELEASE changes the code around.

#include <stdlib.h>

static volatile int Sum, Never;

__attribute__((noipa)) void leaf(int Value) {
  if (Value & 1)
    Sum += Value;
}

__attribute__((noipa)) void walk(int Count) {
  for (int I = 0; I < Count; ++I) {
    if (RELEASE > 1 && Never)
      Sum *= RELEASE;
    leaf(I);
  }
}

int main(int Argc, char **Argv) { walk(atoi(Argv[Argc - 1])); }
