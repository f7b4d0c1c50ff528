// See app.c, which has a static function of the same name.

__attribute__((noinline)) static unsigned seldom(unsigned Value) {
  return Value / 11;
}

unsigned mix(unsigned Seed) { return Seed * 2654435761U ^ Seed >> 15; }

unsigned classify(unsigned Value) {
  switch (Value % 7) {
  case 0:
    return seldom(Value);
  case 1:
    return mix(Value) + 3;
  case 2:
    return Value / 5;
  case 3:
    return Value * Value;
  case 4:
    return Value - 9;
  default:
    return Value;
  }
}

unsigned sum(const unsigned *Values, unsigned Count) {
  unsigned Total = 0;
  for (unsigned Index = 0; Index < Count; ++Index)
    Total += Values[Index] * 3;
  return Total;
}
