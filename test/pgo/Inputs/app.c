// With parts.c, a program that has each kind of call and a loop to unroll.

#include <stdio.h>
#include <stdlib.h>

unsigned mix(unsigned Seed);
unsigned classify(unsigned Value);
unsigned sum(const unsigned *Values, unsigned Count);

static inline unsigned rotate(unsigned Value) {
  return Value << 5 | Value >> 27;
}

static inline unsigned step(unsigned Value) {
  if (Value % 3 == 0)
    return rotate(Value) + 1;
  return mix(Value);
}

__attribute__((noinline)) static unsigned often(unsigned Value) {
  return classify(Value + 1);
}

__attribute__((noinline)) static unsigned seldom(unsigned Value) {
  return Value * 7;
}

static unsigned (*volatile Handlers[])(unsigned) = {often, often, often,
                                                    seldom};

int main(int Count, char **Words) {
  unsigned Rounds = Count > 1 ? atoi(Words[1]) : 20000000, Value = 1;
  unsigned Recent[64] = {0};
  for (unsigned Round = 0; Round < Rounds; ++Round) {
    Value = step(Value + Round);
    Recent[Round % 64] = Handlers[Round % 4](Value);
    if (Round % 16 == 0)
      Value += sum(Recent, Round % 61);
    if (Round == 4000000000U)
      abort();
  }
  printf("%u\n", Value);
  return 0;
}
