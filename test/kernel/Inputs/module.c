// The made-up kernel's module. Its sections are in an order that is not the one
// in which they are loaded.

#define IN(Section) __attribute__((used, noinline, section(Section)))

extern volatile unsigned Sum;
void account(unsigned Size);

__attribute__((used, section(".modinfo"))) static const char Info[] =
    "name=made_up\0vermagic=7.0.0 SMP mod_unload ";
__attribute__((used, section(".gnu.linkonce.this_module"))) static char Self[8];

IN(".init.text") static void begin(void) { Sum = 1; }
IN(".exit.text") static void end(void) { Sum = 2; }

IN(".text.check") static void check(unsigned Call) {
  if (Call % 5 == 0)
    Sum -= Call;
}

IN(".text.handle") void handle(unsigned Call) {
  for (unsigned Step = Call % 4; Step; --Step)
    account(Call + Step);
  check(Call);
  ++Sum;
}
