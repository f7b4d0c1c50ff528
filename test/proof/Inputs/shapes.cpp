// Has what the proof follows: conditions, a switch, function pointers,
// handlers, cleanups and a noexcept function.

#include <cstdio>

static volatile unsigned Sink;

namespace {
struct Guard {
  ~Guard() { Sink = Sink + 1; }
};
} // namespace

extern "C" {

[[gnu::noinline]] unsigned fallible(unsigned Value) {
  if (Value % 97 == 96)
    throw 7;
  if (Value % 89 == 88)
    throw 'x';
  return Value * 3;
}

[[gnu::noinline]] unsigned sealed(unsigned Value) noexcept {
  return fallible(Value % 80) + 1;
}

[[gnu::noinline]] unsigned guarded(unsigned Value) {
  Guard Held;
  return fallible(Value) + fallible(Value / 2);
}

unsigned (*volatile Steps[])(unsigned) = {sealed, guarded};

[[gnu::noinline]] unsigned choose(unsigned Value) {
  switch (Value % 7) {
  case 0:
    return Steps[0](Value) + 11;
  case 1:
    return Steps[1](Value) ^ 0x55;
  case 2:
    return sealed(Value + Sink) * 5;
  case 3:
    return guarded(Value) - 9;
  case 4:
    return Sink = Value + 4;
  case 5:
    return fallible(Value) >> 2;
  default:
    return Value;
  }
}

[[gnu::noinline]] unsigned attempt(unsigned Value) {
  try {
    return choose(Value);
  } catch (int Code) {
    return Code;
  } catch (char Letter) {
    return Letter;
  }
}
}

int main() {
  unsigned Total = 0;
  for (unsigned Value = 0; Value < 1000; ++Value)
    Total += attempt(Value);
  std::printf("%u\n", Total);
}
