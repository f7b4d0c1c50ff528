// The made-up kernel's own code.

void (*volatile Hook)(unsigned);
volatile unsigned Sum;

__attribute__((noinline)) void account(unsigned Size) {
  if (Size % 7 == 0)
    Sum += Size;
  else if (Size % 3 == 0)
    Sum ^= Size;
}

__attribute__((noinline)) static void check(unsigned Call) {
  if (__builtin_expect(Call % 16 != 0, 0))
    Sum *= 3;
}

void serve(void) {
  for (unsigned Call = 0; Call < 400; ++Call) {
    check(Call);
    Hook(Call);
  }
}
