// A small machine with the control flow that is hard to profile: jump tables, a
// computed goto, exceptions, clean-ups, cold parts, tail calls and recursion.

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#define OPAQUE __attribute__((noinline))

static volatile unsigned State = 1;

struct Guard {
  ~Guard() { State = State + 1; }
};

struct Shape {
  virtual ~Shape() = default;
  virtual unsigned area(unsigned Side) const = 0;
};
struct Square : Shape {
  unsigned area(unsigned Side) const override { return Side * Side; }
};
struct Triangle : Shape {
  unsigned area(unsigned Side) const override { return Side * Side / 2; }
};

OPAQUE unsigned measure(const Shape &Any, unsigned Side) {
  return Any.area(Side);
}

OPAQUE static unsigned fibonacci(unsigned N) {
  return N < 2 ? N : fibonacci(N - 1) + fibonacci(N - 2);
}

OPAQUE static unsigned checked(unsigned Step) {
  Guard Cleanup;
  if (Step == 13)
    throw std::range_error("unlucky");
  if (Step == 21)
    throw 21;
  return Step + State;
}

OPAQUE static unsigned threaded(unsigned Program) {
  static const void *const Labels[] = {&&Done, &&Add, &&Double, &&Flip};
  unsigned Sum = State;
  goto *Labels[Program & 3];
Add:
  Sum += 7;
  goto *Labels[(Program >>= 2) & 3];
Double:
  Sum *= 2;
  goto *Labels[(Program >>= 2) & 3];
Flip:
  Sum = ~Sum;
  goto *Labels[(Program >>= 2) & 3];
Done:
  return Sum;
}

OPAQUE static unsigned execute(unsigned Step) {
  switch (Step % 8) {
  case 0:
    return fibonacci(Step % 7);
  case 1:
    return measure(Square(), Step);
  case 2:
    return measure(Triangle(), Step) + 1;
  case 3:
    return threaded(Step * 37);
  case 4:
    State = State ^ Step;
    [[fallthrough]];
  case 5:
    return checked(Step) * 3;
  case 6:
    return std::strtoul("12", nullptr, 8 + Step % 3);
  default:
    return State;
  }
}

int main() {
  unsigned Sum = 0;
  for (unsigned Step = 0; Step < 64; ++Step) {
    try {
      Guard Cleanup;
      Sum += execute(Step);
    } catch (const std::exception &Error) {
      Sum += Error.what()[0];
    } catch (int Code) {
      Sum += Code;
    }
  }
  std::printf("%u\n", Sum);
}
