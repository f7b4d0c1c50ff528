// A branchy function for the build recipes to optimise.

__attribute__((noinline)) static unsigned long advance(unsigned long Value) {
  return Value & 1 ? 3 * Value + 1 : Value / 2;
}

__attribute__((noinline)) long countSteps(long Limit) {
  long Steps = 0;
  for (long Start = 1; Start < Limit; ++Start)
    for (unsigned long Value = Start; Value != 1; Value = advance(Value))
      ++Steps;
  return Steps;
}
