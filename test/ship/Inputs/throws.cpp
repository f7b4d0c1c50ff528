// Throws through a hot function if it has an argument.

#include <cstdio>

extern "C" [[gnu::noinline]] unsigned churn(unsigned Value, bool Fails) {
  if (Fails)
    throw 7;
  return Value & 64 ? Value * 7 + 3 : Value / 4;
}

static thread_local unsigned Total = 5;

extern "C" int work(int Argc) {
  try {
    for (unsigned I = 0; I < 200; ++I)
      Total += churn(I * 69069, Argc > 1 && I == 100);
  } catch (int Code) {
    std::printf("caught %d\n", Code);
  }
  return std::printf("%u\n", Total) < 0;
}

#ifndef LIBRARY
int main(int Argc, char **) { return work(Argc); }
#endif
