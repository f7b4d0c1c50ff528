// main calls outer 700 times, which calls inner 3 times in each.

static volatile int Sum;

__attribute__((noipa)) void inner(int Value) {
  if (Value & 1)
    Sum += Value;
}

__attribute__((noipa)) void outer(void) {
  for (int I = 0; I < 3; ++I)
    inner(I);
}

// An argument makes it run for long enough to be sampled.
int main(int Argc, char **Argv) {
  (void)Argv;
  for (int I = 0; I < (Argc > 1 ? 30000000 : 700); ++I)
    outer();
}
